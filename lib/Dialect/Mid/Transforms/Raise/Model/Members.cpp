//===- Members.cpp - Parameters that differ between layers ----------------===//

#include "Members.h"
#include "LayerState.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

bool mid::isSameWork(Operation *lhs, Operation *rhs) {
  return lhs->getName() == rhs->getName() &&
         getWorkAttributes(lhs) == getWorkAttributes(rhs) &&
         llvm::equal(lhs->getOperandTypes(), rhs->getOperandTypes()) &&
         llvm::equal(lhs->getResultTypes(), rhs->getResultTypes()) &&
         (lhs->getNumRegions() == 0 ||
          OperationEquivalence::isRegionEquivalentTo(
              &lhs->getRegion(0), &rhs->getRegion(0),
              OperationEquivalence::IgnoreLocations));
}

/// The host casts members once, so it cannot round them and widen them again.
static bool isCastOnce(Value value) {
  int casts = 0;
  for (; getRoot(value) != value; value = value.getDefiningOp()->getOperand(0))
    casts += isa<CastOp>(value.getDefiningOp());
  return casts <= 1;
}

bool mid::isStackable(ArrayRef<Value> values) {
  return isCastOnce(values.front()) && llvm::all_of(values, [&](Value value) {
           Value first = values.front();
           for (; getRoot(first) != first;
                first = first.getDefiningOp()->getOperand(0)) {
             if (getRoot(value) == value ||
                 !isSameWork(first.getDefiningOp(), value.getDefiningOp()))
               return false;
             value = value.getDefiningOp()->getOperand(0);
           }
           return getRoot(value) == value &&
                  value.getType() == first.getType() && canBeIterated(value) &&
                  isParameter(value) == isParameter(first) &&
                  !value.getDefiningOp<StackOp>();
         });
}

/// If `values` are evenly spaced views of one tensor, the step that reads
/// the first steps of them all.
static std::optional<ViewStep> joinSlices(ArrayRef<Value> values) {
  auto views = llvm::map_to_vector(
      values, [](Value value) { return value.getDefiningOp<ViewOp>(); });
  if (!canBeIterated(values[0]) || !isCastOnce(values[0]) ||
      llvm::any_of(views, [&](ViewOp view) {
        return !view || view.getSource() != views[0].getSource() ||
               view.getView().getValue().isIdentity();
      }))
    return std::nullopt;
  auto getSteps = [&](size_t n) {
    return views[n].getView().getValue().getSteps();
  };
  ViewStep joined = getSteps(0).front(), expected = joined;
  if (joined.kind != ViewStep::Kind::Linear ||
      getSteps(1).front().kind != joined.kind)
    return std::nullopt;
  joined.shape.insert(joined.shape.begin(), values.size());
  for (auto [index, second] :
       llvm::zip(joined.indices, getSteps(1).front().indices))
    index.coefficients.insert(index.coefficients.begin(),
                              second.offset - index.offset);
  for (size_t layer = 1; layer < values.size(); ++layer) {
    for (auto [index, all] : llvm::zip(expected.indices, joined.indices))
      index.offset += all.coefficients.front();
    if (getSteps(layer).front() != expected ||
        getSteps(layer).drop_front() != getSteps(0).drop_front())
      return std::nullopt;
  }
  return joined;
}

bool mid::areEvenSlices(ArrayRef<Value> values) {
  return joinSlices(values).has_value();
}

Value MemberReader::read(ArrayRef<Value> values) {
  for (auto &[known, member] : members)
    if (ArrayRef(known) == values)
      return member;
  Value member = create(values);
  members.emplace_back(values, member);
  return member;
}

Value MemberReader::iterate(Value stack) {
  auto type = cast<RankedTensorType>(stack.getType());
  repeat.getIteratedMutable().append(stack);
  return repeat.getBody()->addArgument(type.clone(type.getShape().drop_front()),
                                       stack.getLoc());
}

Value MemberReader::create(ArrayRef<Value> values) {
  Value first = values.front();
  Location location = first.getLoc();
  OpBuilder outside(repeat);
  auto view = first.getDefiningOp<ViewOp>();
  if (!isStackable(values)) {
    const View &whole = view.getView().getValue();
    View all(whole.getSourceShape()), rest(whole.getSteps().front().shape);
    for (const ViewStep &step : whole.getSteps().drop_front())
      rest.append(step);
    Value member = iterate(ViewOp::create(outside, location, view.getSource(),
                                          all.append(*joinSlices(values))));
    return builder.createOrFold<ViewOp>(location, member, rest);
  }
  if (view) {
    Value member = read(llvm::map_to_vector(values, [](Value value) {
      return value.getDefiningOp()->getOperand(0);
    }));
    return ViewOp::create(builder, location, member, view.getView().getValue());
  }

  // Casts stay outside, where the host does them; so do the views under them.
  SmallVector<Operation *> chain;
  for (Value value = first; getRoot(value) != value;
       value = chain.back()->getOperand(0))
    chain.push_back(value.getDefiningOp());
  Shape shape = {int64_t(values.size())};
  auto member = cast<RankedTensorType>(getRoot(first).getType());
  llvm::append_range(shape, member.getShape());
  Value stack = StackOp::create(outside, location, member.clone(shape),
                                llvm::map_to_vector(values, getRoot));
  Type wanted = member.clone(shape, getElementTypeOrSelf(first));
  Value result = iterate(outside.createOrFold<CastOp>(location, wanted, stack));
  for (Operation *op : llvm::reverse(chain))
    if (auto inner = dyn_cast<ViewOp>(op))
      result =
          ViewOp::create(builder, location, result, inner.getView().getValue());
  return result;
}

namespace {
/// Keeps one of each stack, and of each view and cast, in a function's block.
class SequencePool {
public:
  explicit SequencePool(Block &block) : block(block) {}

  /// The first value that was the same as `value`. Users come in order.
  Value get(Value value, Operation *user);

private:
  Block &block;
  /// By their first operand.
  DenseMap<Value, SmallVector<Operation *, 1>> known;
};
} // namespace

Value SequencePool::get(Value value, Operation *user) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<CastOp, StackOp, ViewOp>(op))
    return value;
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value operand) { return get(operand, user); });
  SmallVector<Operation *, 1> &rivals = known[operands.front()];
  for (Operation *rival : rivals)
    if (isSameWork(rival, op) && llvm::equal(rival->getOperands(), operands))
      return rival->getResult(0);
  if (op->getBlock() != &block || !llvm::equal(op->getOperands(), operands)) {
    op = OpBuilder(block.findAncestorOpInBlock(*user)).clone(*op);
    op->setOperands(operands);
  }
  return rivals.emplace_back(op)->getResult(0);
}

void mid::shareSequences(Block &block) {
  SequencePool pool(block);
  block.walk([&](RepeatOp repeat) {
    for (OpOperand &sequence : repeat.getIteratedMutable())
      if (canBeIterated(sequence.get()) && isParameter(sequence.get()))
        sequence.set(pool.get(sequence.get(), repeat));
  });
}
