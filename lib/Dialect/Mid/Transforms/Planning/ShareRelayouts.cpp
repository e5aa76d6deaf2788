//===- ShareRelayouts.cpp - Moves a tensor once for two readers -----------===//

#include "ShareRelayouts.h"

#include "Models/Models.h"
#include "tile/Planner/StepCalls.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The most that the operands and results of `op` take on a tile.
static int64_t getBytes(Operation *op) {
  int64_t bytes = 0;
  for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
    if (hasLayout(value.getType()))
      bytes += getForm(value).getBytes();
  return bytes;
}

/// Whether only moves, and work on less data than `earlier` has, lie between a
/// reader of that and `later`.
static bool isReadJustBefore(Value earlier, Operation *later) {
  for (Operation *op = later->getPrevNode(); op; op = op->getPrevNode()) {
    if (op == earlier.getDefiningOp() ||
        llvm::is_contained(op->getOperands(), earlier))
      return true;
    if (!isa<RelayoutOp, ReduceScatterOp, MemberOp, UploadOp>(op) &&
        (isa<RepeatOp>(op) || getBytes(op) >= getForm(earlier).getBytes()))
      break;
  }
  return false;
}

void mid::shareRelayouts(func::FuncOp planned) {
  DenseMap<std::tuple<Value, Attribute, Type>, RelayoutOp> latest;
  planned.walk([&](RelayoutOp op) {
    RelayoutOp &known =
        latest[{op.getSource(), op.getViewAttr(), op.getType()}];
    if (known && planner::isEasyToPlace(getForm(op).getBytes()) &&
        isReadJustBefore(known, op)) {
      op.replaceAllUsesWith(known.getResult());
      op.erase();
    } else {
      known = op;
    }
  });
}
