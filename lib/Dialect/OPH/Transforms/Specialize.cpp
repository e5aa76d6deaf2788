//===- Specialize.cpp - Fits a law to the options of a run ----------------===//

#include "tile/Dialect/OPH/Federation.h"
#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Dialect/OPH/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/PatternMatch.h"

namespace tile::oph {
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "tile/Dialect/OPH/Transforms/Passes.h.inc"
} // namespace tile::oph

using namespace mlir;
using namespace tile::oph;

/// Erases unused values and exports until none is left, then the empty layers.
static void dropDeadOps(ModuleOp law) {
  for (bool changed = true; changed;) {
    changed = false;
    SymbolTableCollection symbols;
    DenseSet<Operation *> usedExports;
    law.walk([&](UseOp use) { usedExports.insert(use.findExport(symbols)); });
    for (LayerOp layer : law.getOps<LayerOp>()) {
      for (Operation &op :
           llvm::make_early_inc_range(llvm::reverse(*layer.getBody()))) {
        if (isa<ExportOp>(op) ? usedExports.contains(&op)
                              : !isOpTriviallyDead(&op))
          continue;
        op.erase();
        changed = true;
      }
    }
  }
  for (LayerOp layer : llvm::make_early_inc_range(law.getOps<LayerOp>()))
    if (layer.getBody()->empty())
      layer.erase();
}

namespace {

struct Specialize : tile::oph::impl::SpecializePassBase<Specialize> {
  using Base::Base;

  void runOnOperation() override {
    if (!llvm::all_of(cost, llvm::isInt<32>)) {
      emitError(getOperation().getLoc(), "each cost must fit i32");
      return signalPassFailure();
    }
    substituteOptions();
    dropUnusedReports();
    dropDeadOps(getOperation());
  }

  void substituteOptions() {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](OptionOp op) {
      rewriter.setInsertionPoint(op);
      TypedAttr value = rewriter.getBoolAttr(hasRegister);
      if (op.getOption() == RunOption::Kappa)
        value = rewriter.getI64IntegerAttr(kappa);
      rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, value);
    });
    ArrayRef<int64_t> table = *cost;
    if (table.empty())
      table = kBindingCost;
    getOperation().walk([&](CostOp op) {
      rewriter.setInsertionPoint(op);
      rewriter.replaceOpWithNewOp<LookupOp>(op, op.getType(), op.getIndex(),
                                            table);
    });
  }

  void dropUnusedReports() {
    ModuleOp law = getOperation();
    law.walk([&](EmitOp op) {
      if (llvm::is_contained(unused, op.getName()))
        op.erase();
    });
    law.walk([&](AddOp op) {
      if (llvm::is_contained(unused, op.getField()))
        op.erase();
    });
    for (FieldOp field : llvm::make_early_inc_range(law.getOps<FieldOp>()))
      if (llvm::is_contained(unused, field.getName()) &&
          field.symbolKnownUseEmpty(law))
        field.erase();
  }
};

} // namespace
