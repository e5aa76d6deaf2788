//===- LayerState.cpp - Globals that differ between layers ----------------===//

#include "LayerState.h"

#include "tile/Dialect/Mid/IR/Repeats.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

DictionaryAttr mid::getWorkAttributes(Operation *op) {
  if (!isa<StateAccess>(op))
    return op->getAttrDictionary();
  NamedAttrList attributes(op->getAttrDictionary());
  attributes.erase("globals");
  return attributes.getDictionary(op->getContext());
}

bool mid::mayGatherAccesses(ArrayRef<Operation *> layers) {
  Globals named;
  for (Operation *op : layers)
    if (auto access = dyn_cast<StateAccess>(op)) {
      if (access.getGlobals().size() > 1)
        return false;
      named.insert(access.getGlobals()[0]);
    }
  for (Operation *op = layers.front(); !named.empty() && !layers.empty();
       op = op->getNextNode()) {
    if (op == layers.front())
      layers = layers.drop_front();
    else if (intersect(getAccessedGlobals(op), named))
      return false;
  }
  return true;
}

void mid::nameGlobalsOf(Operation *rolled, ArrayRef<Operation *> originals) {
  auto access = dyn_cast<StateAccess>(rolled);
  if (!access)
    return;
  auto globals = llvm::map_to_vector(originals, [](Operation *op) {
    return cast<StateAccess>(op).getGlobals()[0];
  });
  if (!llvm::all_equal(globals))
    access.setGlobalsAttr(ArrayAttr::get(rolled->getContext(), globals));
}

void mid::sinkDependents(RepeatOp repeat) {
  Block *block = repeat->getBlock();
  DenseSet<Operation *> dependents;
  auto addUsers = [&](Operation *op) {
    for (Operation *user : op->getUsers())
      dependents.insert(block->findAncestorOpInBlock(*user));
  };
  addUsers(repeat);
  Globals named;
  Operation *end = repeat->getNextNode();
  for (Operation *op = &block->front(), *next; op != repeat; op = next) {
    next = op->getNextNode();
    Globals own = getAccessedGlobals(op);
    if (!dependents.contains(op) && !intersect(own, named))
      continue;
    named.insert_range(own);
    addUsers(op);
    op->moveBefore(end);
  }
}

static RepeatOp findConflictingRepeat(Operation *function) {
  DenseMap<Attribute, StateAccess> firsts;
  StateAccess culprit;
  function->walk([&](StateAccess op) {
    if (getAccessedGlobals(op).size() != op.getGlobals().size())
      culprit = op;
    for (Attribute global : op.getGlobals())
      if (StateAccess first = firsts.try_emplace(global, op).first->second;
          first.getGlobals() != op.getGlobals() ||
          (op.getGlobals().size() > 1 &&
           first.getHeldType() != op.getHeldType()))
        culprit = op.getGlobals().size() > 1 ? op : first;
  });
  return culprit ? cast<RepeatOp>(culprit->getParentOp()) : nullptr;
}

LogicalResult mid::unrollConflictingRepeats(Operation *function) {
  while (RepeatOp repeat = findConflictingRepeat(function))
    if (failed(unroll(repeat)))
      return emitError(repeat.getLoc())
             << "these layers' state is also used elsewhere, and they would be "
                "written out as more than "
             << kMostUnrolledOps << " ops";
  return success();
}
