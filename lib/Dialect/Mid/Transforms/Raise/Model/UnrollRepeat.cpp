//===- UnrollRepeat.cpp - Writes out repeats that copy parameters ---------===//

#include "Members.h"

#include "tile/Dialect/Mid/IR/Repeats.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

namespace {
/// The part of an argument or a constant that an operand reads.
struct Read {
  Value root;
  View view;
  OpOperand *operand;
};
} // namespace

static SmallVector<Read, 1> getReads(Value value, OpOperand &operand) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<ViewOp, CastOp, StackOp>(op))
    return {
        {value, View(cast<ShapedType>(value.getType()).getShape()), &operand}};
  SmallVector<Read, 1> reads;
  for (Value source : op->getOperands())
    reads.append(getReads(source, operand));
  if (auto view = dyn_cast<ViewOp>(op))
    if (!getRoot(value).getDefiningOp<StackOp>())
      reads.front().view.append(view.getView().getValue());
  return reads;
}

/// Whether the planner would store elements of both reads twice. Repeats share
/// an operand that they iterate over alike.
static bool areCopies(const Read &iterated, const Read &other) {
  return !(isIterated(*other.operand) &&
           other.operand->get() == iterated.operand->get()) &&
         iterated.view.mayOverlap(other.view);
}

static RepeatOp findCopyingRepeat(Block &block) {
  DenseMap<Value, SmallVector<Read, 1>> reads;
  SmallVector<RepeatOp> repeats;
  block.walk([&](Operation *op) {
    if (auto repeat = dyn_cast<RepeatOp>(op))
      repeats.push_back(repeat);
    for (OpOperand &operand : op->getOpOperands())
      if (!isa<ViewOp, CastOp, StackOp>(op) && isSupplied(operand.get()))
        for (const Read &read : getReads(operand.get(), operand))
          reads[read.root].push_back(read);
  });
  for (RepeatOp repeat : repeats) {
    // What the card computes cannot be laid out member by member.
    if (!llvm::all_of(repeat.getIterated(), canBeIterated))
      return repeat;
    double all = 0, copied = 0;
    for (OpOperand &operand : repeat.getIteratedMutable()) {
      for (const Read &read : getReads(operand.get(), operand)) {
        int64_t size = getNumElements(read.view.getShape());
        all += size;
        for (const Read &other : reads[read.root])
          if (areCopies(read, other))
            copied += std::min(size, getNumElements(other.view.getShape()));
      }
    }
    if (copied > kMostCopiedShare * all)
      return repeat;
  }
  return nullptr;
}

LogicalResult mid::unrollCopyingRepeats(Block &block) {
  while (RepeatOp repeat = findCopyingRepeat(block))
    if (failed(unroll(repeat)))
      return emitError(repeat.getLoc())
             << "this loop's parameters are also read elsewhere, and to store "
                "them once it would be written out as more than "
             << kMostUnrolledOps << " ops";
  return success();
}
