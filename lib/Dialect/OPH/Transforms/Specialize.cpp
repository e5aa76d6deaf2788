//===- Specialize.cpp - Fits a law to the options of a run ----------------===//

#include "tile/Dialect/OPH/IR/Federation.h"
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

/// Returns the effects other than exports, and all that they depend on.
static SetVector<Operation *> findLiveOps(ModuleOp law) {
  SetVector<Operation *> live;
  for (LayerOp layer : law.getOps<LayerOp>())
    for (Operation &op : *layer.getBody())
      if (!isa<ExportOp>(op) && !wouldOpBeTriviallyDead(&op))
        live.insert(&op);
  SymbolTableCollection symbols;
  for (size_t i = 0; i < live.size(); ++i) {
    if (auto use = dyn_cast<UseOp>(live[i]))
      live.insert(use.findExport(symbols));
    for (Value operand : live[i]->getOperands())
      if (Operation *source = operand.getDefiningOp())
        live.insert(source);
  }
  return live;
}

/// Erases unused values and exports, then the empty layers.
static void dropDeadOps(ModuleOp law) {
  SetVector<Operation *> live = findLiveOps(law);
  for (LayerOp layer : law.getOps<LayerOp>())
    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(*layer.getBody())))
      if (!live.contains(&op))
        op.erase();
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
