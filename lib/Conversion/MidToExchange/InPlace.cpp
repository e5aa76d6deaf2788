//===- InPlace.cpp - When a buffer may be written over --------------------===//

#include "InPlace.h"

using namespace mlir;
using namespace tile;

bool tile::outlivesGlobal(Value value) {
  Operation *load = value.getDefiningOp();
  while (isa<mid::RelayoutOp>(load))
    load = load->getOperand(0).getDefiningOp();
  mid::Globals globals = mid::getAccessedGlobals(load);

  Operation *op = value.getDefiningOp(), *last = op;
  for (Operation *user : value.getUsers())
    if (Operation *place = op->getBlock()->findAncestorOpInBlock(*user);
        last->isBeforeInBlock(place))
      last = place;
  while (op != last) {
    op = op->getNextNode();
    if (mid::intersect(mid::getWrittenGlobals(op), globals))
      return true;
  }
  return false;
}

bool tile::isLastReader(mid::UpdateOp op,
                        const DenseMap<Value, Value> &buffers) {
  Value root = op.getWhole(), buffer = buffers.lookup(root);
  for (auto alias = root.getDefiningOp<mid::RelayoutOp>();
       alias && buffers.lookup(alias.getSource()) == buffer;
       alias = root.getDefiningOp<mid::RelayoutOp>())
    root = alias.getSource();
  // The next iteration would read a value from outside again.
  if (root.getParentBlock() != op->getBlock())
    return false;

  SmallVector<Value> aliases = {root};
  while (!aliases.empty()) {
    for (OpOperand &use : aliases.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (&use != &op.getWholeMutable() &&
          !op->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(op))
        return false;
      if (isa<mid::RelayoutOp>(user) &&
          buffers.lookup(user->getResult(0)) == buffer)
        aliases.push_back(user->getResult(0));
    }
  }
  return true;
}
