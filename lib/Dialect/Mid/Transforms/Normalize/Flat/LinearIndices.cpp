//===- LinearIndices.cpp - Indices that only look irregular ---------------===//

#include "LinearIndices.h"

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Dialect/Mid/Transforms/BodyLifter.h"
#include "tile/Target/Layout/Digits.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// These bound the work on one tensor of indices.
constexpr int64_t kMostPoints = 1 << 20;
constexpr int kMostSteps = 64;

/// The linear function that has just these values, if there is one.
static std::optional<Strides> fitStrides(ArrayRef<int64_t> values) {
  if (!llvm::all_of(values, llvm::isInt<32>))
    return std::nullopt;
  auto size = int64_t(values.size());
  Strides fit{values[0], {}, {}};
  // Each digit, from the lowest, lasts as long as its stride holds.
  for (int64_t place = 1; place < size; place *= fit.extents.front()) {
    int64_t stride = values[place] - fit.offset, extent = 2;
    while (extent * place < size &&
           values[extent * place] == fit.offset + extent * stride)
      ++extent;
    if (size % (extent * place) != 0)
      return std::nullopt;
    fit.extents.insert(fit.extents.begin(), extent);
    fit.strides.insert(fit.strides.begin(), stride);
  }
  for (auto [position, value] : llvm::enumerate(values))
    if (value != getValueAt(fit, int64_t(position)))
      return std::nullopt;
  return fit;
}

namespace {
/// The arithmetic that gives a tensor, as a body whose arguments are linear.
class Formula {
public:
  explicit Formula(int &stepsLeft) : stepsLeft(stepsLeft) {}

  std::optional<Strides> findLinearValues(const Elements &elements);

private:
  /// The scalar in the body that stands for `tensor`, or null.
  Value add(Value tensor);
  Value addStep(Value tensor, OpBuilder &builder);
  std::optional<Strides> evaluate(Value result, int64_t size);

  int &stepsLeft;
  Block body;
  SmallVector<Strides> arguments;
  DenseMap<Value, Value> scalars;
};
} // namespace

Value Formula::add(Value tensor) {
  if (Value known = scalars.lookup(tensor))
    return known;
  if (--stepsLeft < 0)
    return nullptr;
  OpBuilder builder(tensor.getContext());
  builder.setInsertionPointToEnd(&body);
  Value scalar = addStep(tensor, builder);
  return scalars[tensor] = scalar;
}

Value Formula::addStep(Value tensor, OpBuilder &builder) {
  Operation *op = tensor.getDefiningOp();
  Type type = getElementTypeOrSelf(tensor);
  if (isElementwise(op)) {
    SmallVector<Value> operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return add(operand); });
    return llvm::is_contained(operands, nullptr)
               ? nullptr
               : applyLike(builder, op->getLoc(), op, operands, type);
  }
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat)))
    return arith::ConstantOp::create(builder, tensor.getLoc(),
                                     splat.getSplatValue<TypedAttr>());
  auto view = dyn_cast_if_present<ViewOp>(op);
  if (view && !rearranges(view.getView().getValue()))
    return add(view.getSource());
  if (!isa_and_present<ViewOp, IotaOp>(op) || !type.isInteger())
    return nullptr;
  std::optional<Strides> values = Formula(stepsLeft).findLinearValues(tensor);
  // An iota wraps where its type is too narrow.
  unsigned width = type.getIntOrFloatBitWidth();
  if (!values || !llvm::isIntN(width, values->getRange().first) ||
      !llvm::isIntN(width, values->getRange().second))
    return nullptr;
  arguments.push_back(*values);
  return body.addArgument(type, tensor.getLoc());
}

std::optional<Strides> Formula::evaluate(Value result, int64_t size) {
  Boundaries boundaries(size);
  for (const Strides &argument : arguments)
    if (!boundaries.add(argument.getBoundaries()))
      return std::nullopt;
  // There is a point for each value of the digits that some argument reads.
  Strides all = Strides::rowMajor(boundaries.getShape()), points, pointOf;
  for (auto [extent, place] : llvm::zip_equal(all.extents, all.strides)) {
    bool isIgnored = llvm::all_of(arguments, [&](const Strides &argument) {
      return argument.ignores(place, place * extent);
    });
    if (!isIgnored)
      points.append(extent, place);
    for (int64_t &stride : pointOf.strides)
      stride *= isIgnored ? 1 : extent;
    pointOf.append(extent, isIgnored ? 0 : 1);
  }
  int64_t total = points.size();
  if (total > kMostPoints)
    return std::nullopt;

  ScalarEvaluator lanes(body);
  SmallVector<int64_t> values;
  for (int64_t first = 0; first < total; first += Lanes::kCount) {
    int count = int(std::min<int64_t>(Lanes::kCount, total - first));
    for (auto [scalar, argument] :
         llvm::zip_equal(body.getArguments(), arguments))
      for (int lane : llvm::seq(count))
        lanes[scalar].ints[lane] =
            getValueAt(argument, getValueAt(points, first + lane));
    lanes.run(count);
    llvm::append_range(values, ArrayRef(lanes[result].ints, count));
  }
  std::optional<Strides> fit = fitStrides(values);
  return fit ? fit->after(pointOf) : std::nullopt;
}

std::optional<Strides> Formula::findLinearValues(const Elements &elements) {
  if (std::optional<Strides> values = elements.getLinearValues())
    return values;
  Value root = elements.getRoot();
  std::optional<Strides> positions = elements.getView().getStrides();
  Value result =
      positions && isElementwise(root.getDefiningOp()) ? add(root) : nullptr;
  std::optional<Strides> values =
      result ? evaluate(result, Elements(root).size()) : std::nullopt;
  return values ? values->after(*positions) : std::nullopt;
}

std::optional<Strides> mid::evaluateLinearIndices(const Elements &indices) {
  int stepsLeft = kMostSteps;
  return Formula(stepsLeft).findLinearValues(indices);
}
