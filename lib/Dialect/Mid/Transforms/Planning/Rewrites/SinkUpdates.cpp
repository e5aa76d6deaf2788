//===- SinkUpdates.cpp - Lets updates of state share their phases ---------===//

#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/Transforms/Planning.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {
#define GEN_PASS_DEF_SINKUPDATESPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// For each op of a block, the most steps on any way to its result.
using Depths = DenseMap<Operation *, int>;

static bool isStep(Operation *op) {
  return op->getNumOperands() > 0 && !isa<ViewOp>(op);
}

static Depths getDepths(Block &block) {
  Depths depths;
  for (Operation &op : block) {
    int depth = 0;
    for (Value operand : op.getOperands())
      depth = std::max(depth, depths.lookup(operand.getDefiningOp()));
    depths[&op] = depth + isStep(&op);
  }
  return depths;
}

static void sink(StoreAtOp update, const Depths &depths) {
  Globals written = getWrittenGlobals(update);
  // The update, and the loads and views that must stay behind it.
  llvm::SmallSetVector<Operation *, 4> train;
  train.insert(update);
  for (Operation *op = update->getNextNode(), *next;
       !op->hasTrait<OpTrait::IsTerminator>() && !isa<RepeatOp>(op);
       op = next) {
    next = op->getNextNode();
    bool follows = intersect(written, getAccessedGlobals(op)) ||
                   llvm::any_of(op->getOperands(), [&](Value operand) {
                     return train.contains(operand.getDefiningOp());
                   });
    if (follows && !isa<LoadOp, ViewOp>(op))
      return;
    if (follows)
      train.insert(op);
    else if (isStep(op) && depths.at(op) < depths.at(update))
      for (Operation *member : train)
        member->moveBefore(next);
  }
}

namespace {
struct SinkUpdatesPass : mid::impl::SinkUpdatesPassBase<SinkUpdatesPass> {
  void runOnOperation() override {
    getOperation().walk([](Block *block) {
      auto updates = llvm::to_vector(block->getOps<StoreAtOp>());
      if (updates.empty())
        return;
      Depths depths = getDepths(*block);
      for (StoreAtOp update : updates)
        sink(update, depths);
    });
  }
};
} // namespace
