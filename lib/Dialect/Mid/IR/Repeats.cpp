//===- Repeats.cpp - What enters and leaves a repeat ----------------------===//

#include "tile/Dialect/Mid/IR/Repeats.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

Value mid::getSequence(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto repeat = argument
                    ? dyn_cast<RepeatOp>(argument.getOwner()->getParentOp())
                    : nullptr;
  return repeat && argument.getArgNumber() >= repeat.getCarried().size()
             ? repeat->getOperand(argument.getArgNumber())
             : nullptr;
}

bool mid::isIterated(OpOperand &use) {
  auto repeat = dyn_cast<RepeatOp>(use.getOwner());
  return repeat && use.getOperandNumber() >= repeat.getCarried().size();
}

bool mid::isUploadedOnce(Value value) {
  Value sequence = getSequence(getRoot(value));
  return isParameter(sequence ? sequence : value);
}

bool mid::isInConditionalRepeat(Operation *op) {
  auto repeat = op->getParentOfType<RepeatOp>();
  return repeat && (repeat.getConditional() || isInConditionalRepeat(repeat));
}

RepeatOp mid::createRepeat(OpBuilder &builder, Location location, int64_t count,
                           ValueRange carried, TypeRange collected) {
  OperationState state(location, RepeatOp::getOperationName());
  RepeatOp::build(builder, state, count, carried, ValueRange());
  for (Type type : collected)
    state.types.append(count, type);
  return cast<RepeatOp>(builder.create(state));
}

OperandRange mid::getNextCarried(RepeatOp repeat) {
  return repeat.getBody()->back().getOperands().take_front(
      repeat.getCarried().size());
}

OperandRange mid::getCollected(RepeatOp repeat) {
  return repeat.getBody()->back().getOperands().drop_front(
      repeat.getCarried().size());
}

ResultRange mid::getCarriedResults(RepeatOp repeat) {
  return repeat.getResults().take_front(repeat.getCarried().size());
}

ResultRange mid::getCollectedResults(RepeatOp repeat, size_t number) {
  return repeat.getResults().slice(repeat.getCarried().size() +
                                       number * repeat.getCount(),
                                   repeat.getCount());
}

std::optional<int64_t> mid::findIteration(Value value) {
  auto repeat = value.getDefiningOp<RepeatOp>();
  if (!repeat)
    return std::nullopt;
  size_t number = cast<OpResult>(value).getResultNumber();
  if (number < repeat.getCarried().size())
    return std::nullopt;
  return (number - repeat.getCarried().size()) % repeat.getCount();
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

static Value dropLastMember(ImplicitLocOpBuilder &builder, Value sequence) {
  auto type = cast<RankedTensorType>(sequence.getType());
  Shape shape(type.getShape());
  --shape.front();
  if (auto stack = sequence.getDefiningOp<StackOp>())
    return StackOp::create(builder, type.clone(shape),
                           stack.getMembers().drop_back());
  if (auto cast = sequence.getDefiningOp<CastOp>();
      cast && cast.getSource().getDefiningOp<StackOp>())
    return CastOp::create(builder, type.clone(shape),
                          dropLastMember(builder, cast.getSource()));
  return builder.createOrFold<ViewOp>(
      sequence, View(type.getShape()).slice(Index(shape.size(), 0), shape));
}

static IRMapping writeIteration(ImplicitLocOpBuilder &builder, RepeatOp repeat,
                                ValueRange carried, int64_t number) {
  IRMapping mapping;
  mapping.map(repeat.getCarriedArguments(), carried);
  for (auto [member, sequence] :
       llvm::zip_equal(repeat.getMemberArguments(), repeat.getIterated()))
    mapping.map(member, takeMember(builder, sequence, number));
  for (Operation &op : repeat.getBody()->without_terminator())
    if (auto access = dyn_cast<StateAccess>(builder.clone(op, mapping));
        access && access.getGlobals().size() > 1)
      access.setGlobalsAttr(builder.getArrayAttr(access.getGlobals()[number]));
  return mapping;
}

void mid::peelLastIteration(RepeatOp repeat) {
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(repeat->getUses()));
  ImplicitLocOpBuilder builder(repeat.getLoc(), repeat->getNextNode());
  repeat.setCount(repeat.getCount() - 1);
  IRMapping mapping =
      writeIteration(builder, repeat, repeat.getResults(), repeat.getCount());
  for (OpOperand *use : uses)
    use->set(mapping.lookupOrDefault(
        getNextCarried(repeat)[cast<OpResult>(use->get()).getResultNumber()]));
  builder.setInsertionPoint(repeat);
  for (OpOperand &sequence : repeat.getIteratedMutable())
    sequence.set(dropLastMember(builder, sequence.get()));
}

LogicalResult mid::unroll(RepeatOp repeat) {
  Block &body = *repeat.getBody();
  uint64_t ops = 0;
  body.walk([&](Operation *op) { ops += isa<RepeatOp>(op->getParentOp()); });
  if (repeat.getCount() > kMostUnrolledOps / ops)
    return failure();
  ImplicitLocOpBuilder builder(repeat.getLoc(), repeat);
  SmallVector<Value> carried(repeat.getCarried());
  for (uint64_t number = 0; number < repeat.getCount(); ++number) {
    IRMapping mapping = writeIteration(builder, repeat, carried, number);
    for (auto [value, next] : llvm::zip_equal(carried, getNextCarried(repeat)))
      value = mapping.lookupOrDefault(next);
    for (auto [place, value] : llvm::enumerate(getCollected(repeat)))
      getCollectedResults(repeat, place)[number].replaceAllUsesWith(
          mapping.lookupOrDefault(value));
  }
  getCarriedResults(repeat).replaceAllUsesWith(carried);
  repeat.erase();
  return success();
}
