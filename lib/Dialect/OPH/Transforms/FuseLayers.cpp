//===- FuseLayers.cpp - Joins the layers of a law into one ----------------===//

#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Dialect/OPH/Transforms/Passes.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/PatternMatch.h"

namespace tile::oph {
#define GEN_PASS_DEF_FUSELAYERSPASS
#include "tile/Dialect/OPH/Transforms/Passes.h.inc"
} // namespace tile::oph

using namespace mlir;
using namespace tile::oph;

static LogicalResult reportConflict(Operation *op, Operation *other,
                                    const Twine &message) {
  InFlightDiagnostic error = op->emitOpError(message);
  error.attachNote(other->getLoc()) << "it conflicts with this op";
  return error;
}

/// Checks that no two ops of one kind have the same key.
template <typename Op>
static LogicalResult verifyUnique(ModuleOp law,
                                  function_ref<StringRef(Op)> getKey,
                                  StringRef message) {
  DenseMap<StringRef, Op> seen;
  WalkResult result = law.walk([&](Op op) -> WalkResult {
    auto [entry, isNew] = seen.try_emplace(getKey(op), op);
    return isNew ? success() : reportConflict(op, entry->second, message);
  });
  return failure(result.wasInterrupted());
}

static LogicalResult verifyCountersAreNotRead(ModuleOp law) {
  DenseMap<StringRef, AddOp> counters;
  law.walk([&](AddOp add) { counters[add.getField()] = add; });
  WalkResult result = law.walk([&](ReadOp read) -> WalkResult {
    AddOp add = counters.lookup(read.getField());
    return add ? reportConflict(read, add, "reads a counter") : success();
  });
  return failure(result.wasInterrupted());
}

static LogicalResult verifyLaw(ModuleOp law) {
  for (Operation &op : *law.getBody())
    if (!isa<FieldOp, LayerOp>(op))
      return op.emitOpError("is neither a field nor a layer");
  return failure(failed(verifyUnique<WriteOp>(
                     law, [](WriteOp op) { return op.getField(); },
                     "writes a field that the law already writes")) ||
                 failed(verifyUnique<EmitOp>(
                     law, [](EmitOp op) { return op.getName(); },
                     "emits an event that the law already emits")) ||
                 failed(verifyUnique<DepthOp>(
                     law, [](DepthOp) { return StringRef("depth"); },
                     "states the depth a second time")) ||
                 failed(verifyCountersAreNotRead(law)));
}

static LogicalResult fuseLayers(ModuleOp law) {
  SymbolTableCollection symbols;
  SmallVector<std::pair<UseOp, ExportOp>> links;
  law.walk(
      [&](UseOp use) { links.emplace_back(use, use.findExport(symbols)); });

  IRRewriter rewriter(law.getContext());
  auto layers = llvm::to_vector(law.getOps<LayerOp>());
  auto fused = LayerOp::create(rewriter, law.getLoc(), "attempt");
  Block *body =
      rewriter.createBlock(&fused.getRegion(), {},
                           {rewriter.getType<SiteType>(), rewriter.getI8Type()},
                           {law.getLoc(), law.getLoc()});
  for (LayerOp layer : layers) {
    rewriter.mergeBlocks(layer.getBody(), body, body->getArguments());
    rewriter.eraseOp(layer);
  }
  SymbolTable(law).insert(fused);

  // A cast stands for each use during the sort, so that a cycle keeps its name.
  SmallVector<std::pair<StringAttr, Operation *>> casts;
  for (auto [use, offer] : links) {
    StringAttr name = use.getNameAttr();
    rewriter.setInsertionPoint(use);
    casts.emplace_back(name,
                       rewriter.replaceOpWithNewOp<UnrealizedConversionCastOp>(
                           use, use.getType(), offer.getValue()));
  }
  sortTopologically(body);
  for (auto [name, cast] : casts) {
    Operation *source = cast->getOperand(0).getDefiningOp();
    if (source && !source->isBeforeInBlock(cast))
      return emitError(cast->getLoc()) << name << " depends on itself";
  }
  for (Operation *cast : llvm::make_second_range(casts))
    rewriter.replaceOp(cast, cast->getOperands());
  fused.walk([](ExportOp offer) { offer.erase(); });
  return success();
}

namespace {

struct FuseLayers : tile::oph::impl::FuseLayersPassBase<FuseLayers> {
  void runOnOperation() override {
    if (failed(verifyLaw(getOperation())) || failed(fuseLayers(getOperation())))
      signalPassFailure();
  }
};

} // namespace
