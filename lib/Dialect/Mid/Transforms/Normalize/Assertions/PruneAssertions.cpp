//===- PruneAssertions.cpp - The pass mid-prune-assertions ----------------===//

#include "IndexBounds.h"
#include "Positions.h"
#include "Ranges.h"

#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/Transforms/Assertions.h"

#include "mlir/Analysis/DataFlow/Utils.h"

namespace tile::mid {
#define GEN_PASS_DEF_PRUNEASSERTIONSPASS
#include "tile/Dialect/Mid/Transforms/Assertions.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static bool runsInEveryCall(AssertOp op) { return !isInConditionalRepeat(op); }

static LogicalResult reportFailure(AssertOp op) {
  return emitError(op.getLoc(), "this fails in every call: ")
         << op.getMessage();
}

/// Leaves to the host the indices that it supplies, and checks those that are
/// known already.
static LogicalResult applyIndexBounds(ArrayRef<AssertOp> assertions) {
  for (auto [source, bound, assertion] :
       findIndexBounds(llvm::filter_to_vector(assertions, runsInEveryCall))) {
    std::optional<ConstantIntRanges> range = getExactRange(source);
    if (!range)
      tightenIndexBound(source, bound);
    else if (range->smin().isNegative() || range->smax().sge(bound))
      return reportFailure(assertion);
  }
  return success();
}

/// Whether all of `conditions` are true, if that is the same in every call.
static std::optional<bool> settle(Value conditions, DataFlowSolver &solver) {
  const auto *range = solver.lookupState<RangeAnalysis::Lattice>(conditions);
  if (range && !range->getValue().isUninitialized())
    if (std::optional<APInt> outcome =
            range->getValue().getValue().getConstantValue())
      return !outcome->isZero();
  return holdsAtAllPositions(conditions);
}

static LogicalResult prune(func::FuncOp function,
                           ArrayRef<AssertOp> assertions) {
  DataFlowSolver solver(DataFlowConfig().setInterprocedural(false));
  dataflow::loadBaselineAnalyses(solver);
  solver.load<RangeAnalysis>();
  if (failed(solver.initializeAndRun(function)))
    return failure();
  // Layers that write their caches at one position each check it.
  DenseSet<std::tuple<Block *, Value, Attribute>> checked;
  for (AssertOp op : assertions) {
    std::optional<bool> holds = settle(op.getConditions(), solver);
    if (holds == false && runsInEveryCall(op))
      return reportFailure(op);
    if (holds == true ||
        !checked
             .insert({op->getBlock(), op.getConditions(), op.getMessageAttr()})
             .second)
      op.erase();
  }
  return success();
}

namespace {
struct PruneAssertions : mid::impl::PruneAssertionsPassBase<PruneAssertions> {
  void runOnOperation() override {
    SmallVector<AssertOp> assertions;
    getOperation().walk([&](AssertOp op) { assertions.push_back(op); });
    if (!isEntry(getOperation()) || assertions.empty())
      return markAllAnalysesPreserved();
    if (failed(applyIndexBounds(assertions)) ||
        failed(prune(getOperation(), assertions)))
      signalPassFailure();
  }
};
} // namespace
