//===- UnrollRepeat.cpp - Writes out repeats that copy parameters ---------===//

#include "Members.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The most ops that a repeat may be written out as.
constexpr uint64_t kMostOps = 200'000;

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

static bool isIterated(OpOperand &operand) {
  auto repeat = dyn_cast<RepeatOp>(operand.getOwner());
  return repeat && operand.getOperandNumber() >= repeat.getCarried().size();
}

/// Whether the planner would store elements of both reads twice. Repeats share
/// an operand that they iterate over alike.
static bool areCopies(const Read &iterated, const Read &other) {
  return !(isIterated(*other.operand) &&
           other.operand->get() == iterated.operand->get()) &&
         iterated.view.mayOverlap(other.view);
}

static bool isSupplied(Value value) { return isHostValue(getRoot(value)); }

static RepeatOp findCopyingRepeat(Block &block) {
  DenseMap<Value, SmallVector<Read, 1>> reads;
  block.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (!isa<ViewOp, CastOp, StackOp>(op) && isSupplied(operand.get()))
        for (const Read &read : getReads(operand.get(), operand))
          reads[read.root].push_back(read);
  });
  for (RepeatOp repeat : block.getOps<RepeatOp>()) {
    // What the card computes cannot be laid out member by member.
    if (!llvm::all_of(repeat.getIterated(), isSupplied))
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

static Value takeMember(ImplicitLocOpBuilder &builder, Value sequence,
                        int64_t number) {
  auto type = cast<RankedTensorType>(sequence.getType());
  ArrayRef<int64_t> shape = type.getShape().drop_front();
  if (auto stack = sequence.getDefiningOp<StackOp>())
    return stack.getMembers()[number];
  if (auto cast = sequence.getDefiningOp<CastOp>();
      cast && cast.getSource().getDefiningOp<StackOp>())
    return builder.createOrFold<CastOp>(
        type.clone(shape), takeMember(builder, cast.getSource(), number));
  Shape slice(type.getShape());
  Index offsets(slice.size(), 0);
  slice.front() = 1;
  offsets.front() = number;
  return builder.createOrFold<ViewOp>(
      sequence, View(type.getShape()).slice(offsets, slice).reshape(shape));
}

static void unroll(RepeatOp repeat) {
  ImplicitLocOpBuilder builder(repeat.getLoc(), repeat);
  SmallVector<Value> carried(repeat.getCarried());
  for (uint64_t number = 0; number < repeat.getCount(); ++number) {
    IRMapping mapping;
    mapping.map(repeat.getCarriedArguments(), carried);
    for (auto [member, sequence] :
         llvm::zip_equal(repeat.getMemberArguments(), repeat.getIterated()))
      mapping.map(member, takeMember(builder, sequence, number));
    for (Operation &op : repeat.getBody()->without_terminator())
      builder.clone(op, mapping);
    for (auto [value, next] :
         llvm::zip_equal(carried, repeat.getBody()->back().getOperands()))
      value = mapping.lookupOrDefault(next);
  }
  repeat.replaceAllUsesWith(carried);
  repeat.erase();
}

LogicalResult mid::unrollCopyingRepeats(Block &block) {
  while (RepeatOp repeat = findCopyingRepeat(block)) {
    if (repeat.getCount() > kMostOps / repeat.getBody()->getOperations().size())
      return emitError(repeat.getLoc())
             << "this loop's parameters are also read elsewhere, and to store "
                "them once it would be written out as more than "
             << kMostOps << " ops";
    unroll(repeat);
  }
  return success();
}
