//===- Elements.cpp - What a tensor holds, whatever its shape -------------===//

#include "tile/Dialect/Mid/IR/Elements.h"

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Target/Layout/Digits.h"
#include "tile/Target/Layout/Limits.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

bool mid::isElementwise(Operation *op) {
  if (!op || !op->hasTrait<OpTrait::Elementwise>() || !isScalarArithmetic(op))
    return false;
  // Canonicalization also meets models that have not been imported.
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  return type && isValidShape(type.getShape());
}

Value mid::skipViews(Value value) {
  while (auto view = value.getDefiningOp<ViewOp>())
    value = view.getSource();
  return value;
}

Value mid::skipReshapes(Value value) {
  for (auto view = value.getDefiningOp<ViewOp>();
       view && !rearranges(view.getView().getValue());
       view = value.getDefiningOp<ViewOp>())
    value = view.getSource();
  return value;
}

bool mid::hasCardFloats(Value value) {
  return isa<Float16Type, Float32Type>(getElementTypeOrSelf(value));
}

Type mid::getWiderType(Type lhs, Type rhs) {
  unsigned left = lhs.getIntOrFloatBitWidth(),
           right = rhs.getIntOrFloatBitWidth();
  if (left == right && lhs != rhs)
    return Float32Type::get(lhs.getContext());
  return left < right ? rhs : lhs;
}

bool mid::isInNarrowFunction(Operation *op) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  return function &&
         function->hasAttr(MidDialect::NarrowAttrHelper::getNameStr());
}

bool mid::isIncidental(arith::TruncFOp rounding) {
  Type type = getElementTypeOrSelf(rounding.getType());
  return type.isF16() || type.isF32() ||
         (type.isBF16() && isInNarrowFunction(rounding));
}

Elements::Elements(Value value) : root(value), rootView(getShapeOf(value)) {
  rootView.reshape(getNumElements(getShapeOf(value)));
  while (isa_and_present<ViewOp, arith::ExtFOp>(root.getDefiningOp())) {
    if (auto view = root.getDefiningOp<ViewOp>()) {
      if (!mayMerge(view.getView().getValue(), rootView))
        break;
      rootView = View(view.getView().getValue()).append(rootView);
    }
    root = root.getDefiningOp()->getOperand(0);
  }
  if (isRearranged())
    rootView.simplify();
}

Elements Elements::broadcast(Value value, ArrayRef<int64_t> shape) {
  return Elements(value).view(getBroadcast(getShapeOf(value), shape));
}

Elements Elements::withRoot(Value value) const {
  Elements result(value);
  result.rootView.reshape(rootView.getSourceShape())
      .append(rootView)
      .simplify();
  return result;
}

bool Elements::operator==(const Elements &other) const {
  if (!root || !other.root || size() != other.size())
    return !root && !other.root;
  if (TypedAttr number = getNumber())
    return number == other.getNumber();
  if (std::optional<Strides> values = getLinearValues())
    return values == other.getLinearValues();
  return root == other.root && rootView == other.rootView;
}

bool mid::rearranges(const View &view) {
  return llvm::any_of(view.getSteps(), [](const ViewStep &step) {
    return step.kind == ViewStep::Kind::Linear;
  });
}

bool Elements::isParameter() const {
  return mid::isParameter(root) &&
         !mid::getRoot(root).getDefiningOp<arith::ConstantOp>();
}

TypedAttr Elements::getNumber() const {
  SplatElementsAttr splat;
  if (!matchPattern(root, m_Constant(&splat)) || rootView.mayPad())
    return {};
  return splat.getSplatValue<TypedAttr>();
}

std::optional<double> Elements::getReal() const {
  TypedAttr number = getNumber();
  if (!number)
    return std::nullopt;
  if (auto real = dyn_cast<FloatAttr>(number))
    return real.getValueAsDouble();
  return double(cast<IntegerAttr>(number).getValue().getSExtValue());
}

std::optional<Strides> Elements::getLinearValues() const {
  if (auto number = dyn_cast_if_present<IntegerAttr>(getNumber())) {
    int64_t value = number.getValue().getSExtValue();
    if (llvm::isInt<32>(value))
      return Strides{value, {size()}, {0}}.coalesce();
  }
  auto iota = root.getDefiningOp<IotaOp>();
  std::optional<Strides> values = iota ? rootView.getStrides() : std::nullopt;
  if (values)
    values = iota.getValues().after(*values);
  return values ? std::optional(values->coalesce()) : std::nullopt;
}

Elements Elements::view(const Strides &access) const {
  Elements result = *this;
  result.rootView.read(access.coalesce(), access.size()).simplify();
  return result;
}

Elements Elements::shrink(Shape &shape) const {
  Strides digits = getDigits(), kept = Strides::rowMajor(shape);
  for (auto [extent, place] : llvm::zip_equal(kept.extents, kept.strides))
    if (digits.ignores(place, place * extent))
      extent = 1;
  shape = kept.extents;
  return view(kept);
}

Strides Elements::getDigits() const {
  if (getNumber())
    return Strides{0, {size()}, {0}}.coalesce();
  std::optional<Strides> values = getLinearValues();
  return values ? *values : rootView.getDigits();
}

bool Elements::isUniform(int64_t inner, int64_t outer) const {
  SmallVector<Elements> pending = {*this};
  SmallPtrSet<Operation *, 8> seen;
  while (!pending.empty()) {
    Elements next = pending.pop_back_val();
    if (next.getDigits().ignores(inner, outer))
      continue;
    Operation *op = next.root.getDefiningOp();
    if (next.isRearranged() || !isElementwise(op))
      return false;
    if (seen.insert(op).second)
      pending.append(op->operand_begin(), op->operand_end());
  }
  return true;
}

Elements Elements::stripRounding() const {
  Elements exact = *this;
  while (auto rounding = exact.root.getDefiningOp<arith::TruncFOp>()) {
    if (!isIncidental(rounding))
      break;
    exact = exact.withRoot(rounding.getIn());
  }
  return exact;
}

Term Elements::decompose() const {
  Elements exact = stripRounding();
  Operation *op = exact.root.getDefiningOp();
  if (!isElementwise(op) || exact.rootView.mayPad())
    return {};
  Term term{op};
  for (Value operand : op->getOperands())
    term.operands.push_back(exact.withRoot(operand));
  return term;
}

std::optional<PlainReduction> PlainReduction::match(Operation *op) {
  auto reduce = dyn_cast_if_present<ReduceOp>(op);
  if (!reduce || reduce.getInputs().size() != 1 ||
      reduce.getInitial().size() != 1 ||
      getShapeOf(reduce.getInputs()[0]) != ArrayRef(reduce.getIterationShape()))
    return std::nullopt;
  Block *body = reduce.getBody();
  Operation *step = &body->front();
  std::optional<arith::AtomicRMWKind> kind = getCombiningKind(step);
  if (!kind || step->getOperand(0) == step->getOperand(1) ||
      body->back().getOperand(0) != step->getResult(0))
    return std::nullopt;
  auto initial = cast<TypedAttr>(reduce.getInitial()[0]);
  if (initial != getSeed(step, initial))
    return std::nullopt;
  return PlainReduction{reduce, *kind, reduce.getInputs()[0],
                        getNumElements(reduce.getExtents()), initial};
}
