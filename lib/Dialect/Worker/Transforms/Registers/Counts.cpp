//===- Counts.cpp - Registers that steer loops and guards -----------------===//

#include "Counts.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;

Value worker::getSharedCount(InstructionBuilder builder, Trips trips) {
  WhenOp guard;
  for (Operation *op = builder.getBlock()->getParentOp(); isa<Control>(op);
       op = op->getParentOp()) {
    auto when = dyn_cast<WhenOp>(op);
    if (!when) {
      builder.setInsertionPoint(op);
      guard = nullptr;
    } else if (trips.kind != Trips::Kind::Constant &&
               when.getTrips().getValue().word == trips.word) {
      guard = when;
    }
  }
  if (!guard)
    return builder.getCount(trips);
  return builder.addConstant(getOrAddCondition(guard),
                             guard.getTrips().getValue().constant +
                                 trips.constant);
}

Value worker::getOrAddCondition(WhenOp op) {
  Trips trips = op.getTrips().getValue();
  if (!op.getCondition())
    op.getConditionMutable().assign(getSharedCount(
        {op.getLoc(), op}, {Trips::Kind::Count, trips.word, -trips.constant}));
  return op.getCondition();
}
