//===- Positions.cpp - Conditions that depend on no data ------------------===//

#include "Positions.h"

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Dialect/Mid/Transforms/BodyLifter.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// How many ops may lie between a condition and the positions that it is of.
constexpr int kMostSteps = 256;

namespace {
/// Ops of the flat form as a scalar body, whose arguments are linear indices.
class Formula {
public:
  explicit Formula(MLIRContext *context) : builder(context) {
    builder.setInsertionPointToEnd(&body);
  }

  /// The scalar that stands for `tensor`, or null if that depends on data.
  Value add(Value tensor, int depth = 0);
  /// Leaves to the indices only the digits on which some of them depend.
  LogicalResult dropIgnoredDigits(int64_t size);
  bool holdsEverywhere(Value condition);

private:
  Value create(Value tensor, int depth);

  Block body;
  OpBuilder builder;
  DenseMap<Value, Value> scalars;
  /// The values of each argument, and then the digits that they all have.
  SmallVector<Strides> indices;
  Shape digits;
};
} // namespace

Value Formula::create(Value tensor, int depth) {
  Elements elements(tensor);
  Type type = getElementTypeOrSelf(tensor);
  if (TypedAttr number = elements.getNumber();
      number && number.getType() == type)
    return arith::ConstantOp::create(builder, tensor.getLoc(), number);
  if (std::optional<Strides> values = elements.getLinearValues()) {
    indices.push_back(*values);
    return body.addArgument(type, tensor.getLoc());
  }
  Operation *op = tensor.getDefiningOp();
  if (auto view = dyn_cast_if_present<ViewOp>(op);
      view && !rearranges(view.getView().getValue()))
    return add(view.getSource(), depth + 1);
  if (!isElementwise(op))
    return {};
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    if (!operands.emplace_back(add(operand, depth + 1)))
      return {};
  return applyLike(builder, op->getLoc(), op, operands, type);
}

Value Formula::add(Value tensor, int depth) {
  if (depth > kMostSteps || scalars.contains(tensor))
    return scalars.lookup(tensor);
  Value scalar = create(tensor, depth);
  return scalars[tensor] = scalar;
}

LogicalResult Formula::dropIgnoredDigits(int64_t size) {
  Boundaries boundaries(size);
  for (const Strides &index : indices)
    if (!boundaries.add(index.getBoundaries()))
      return failure();
  digits = boundaries.getShape();
  for (Strides &index : indices)
    index = *index.over(digits);
  for (size_t dim : llvm::seq(digits.size()))
    if (llvm::all_of(indices, [&](const Strides &index) {
          return index.strides[dim] == 0;
        }))
      digits[dim] = 1;
  return success();
}

bool Formula::holdsEverywhere(Value condition) {
  ScalarEvaluator lanes(body);
  int64_t size = getNumElements(digits);
  for (int64_t first = 0; first < size; first += Lanes::kCount) {
    int count = std::min<int64_t>(Lanes::kCount, size - first);
    for (int lane : llvm::seq(count)) {
      Index point = delinearize(first + lane, digits);
      for (auto [argument, index] :
           llvm::zip_equal(body.getArguments(), indices))
        lanes[argument].ints[lane] = std::inner_product(
            point.begin(), point.end(), index.strides.begin(), index.offset);
    }
    lanes.run(count);
    if (llvm::is_contained(ArrayRef(lanes[condition].ints, count), 0))
      return false;
  }
  return true;
}

std::optional<bool> mid::holdsAtAllPositions(Value conditions) {
  Formula formula(conditions.getContext());
  Value condition = formula.add(conditions);
  if (!condition ||
      failed(formula.dropIgnoredDigits(Elements(conditions).size())))
    return std::nullopt;
  return formula.holdsEverywhere(condition);
}
