//===- Liveness.cpp - When each value needs its registers -----------------===//

#include "Liveness.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;

int worker::getLoopDepth(Block *block) {
  int depth = 0;
  for (Operation *op = block->getParentOp(); isa<Control>(op);
       op = op->getParentOp())
    depth += !isa<WhenOp>(op);
  return depth;
}

Liveness::Liveness(Block &block) { number(block); }

void Liveness::number(Block &block) {
  llvm::append_range(values, block.getArguments());
  for (Operation &op : block) {
    if (isa<FixedOp>(op))
      continue;
    ops.push_back(&op);
    times[&op] = numTimes;
    numTimes += !isa<JoinOp, SplitOp>(op) && !isBundled(&op);
    if (auto control = dyn_cast<Control>(op))
      number(*control.getBody());
    // A result may be thrown away, into a register that stays zero.
    llvm::copy_if(
        op.getResults(), std::back_inserter(values),
        [](Value result) { return !getRegisterType(result).isFixed(); });
  }
}

int Liveness::getStart(Value value) const {
  Operation *op = value.getDefiningOp();
  if (!op)
    return times.lookup(value.getParentBlock()->getParentOp());
  auto control = dyn_cast<Control>(op);
  return getTime(control ? control.getBody()->getTerminator() : op);
}

int Liveness::getEnd(OpOperand &use, Block *origin) const {
  int end = getTime(use.getOwner());
  // Every later trip of a loop reads it again.
  for (Block *block = use.getOwner()->getBlock(); block != origin;
       block = block->getParentOp()->getBlock())
    if (!isa<WhenOp>(block->getParentOp()))
      end = getTime(block->getTerminator());
  return end;
}

RegisterGroups Liveness::getGroups() const {
  RegisterGroups groups(numTimes);
  for (Value value : values) {
    groups.locate(value);
    if (isa_and_nonnull<JoinOp, SplitOp>(value.getDefiningOp()))
      continue;
    for (int unit : llvm::seq(getRegisterType(value).getWidth()))
      groups.getOccupancy({value, unit}).set(getStart(value));
  }
  for (Operation *op : ops) {
    if (isa<JoinOp, SplitOp>(op))
      continue;
    for (OpOperand &use : op->getOpOperands()) {
      for (int unit : llvm::seq(getRegisterType(use.get()).getWidth())) {
        Atom atom = getAtom(use.get(), unit);
        if (!isFixed(atom.first))
          groups.getOccupancy(atom).set(
              getStart(atom.first), getEnd(use, atom.first.getParentBlock()));
      }
    }
  }
  return groups;
}
