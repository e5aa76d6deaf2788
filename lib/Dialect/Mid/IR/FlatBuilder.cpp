//===- FlatBuilder.cpp - Writes ops in the flat form ----------------------===//

#include "tile/Dialect/Mid/IR/FlatBuilder.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

Value FlatBuilder::view(Value source, const View &view) {
  return view.isIdentity()
             ? source
             : builder.createOrFold<ViewOp>(location, source, view);
}

Value FlatBuilder::reshape(Value source, ArrayRef<int64_t> shape) {
  return view(source, View(getShapeOf(source)).reshape(shape));
}

Value FlatBuilder::convert(Value value, Type elementType) {
  auto from = cast<RankedTensorType>(value.getType());
  if (from.getElementType() == elementType)
    return value;
  Type type = from.clone(elementType);
  Type wider = getWiderType(from.getElementType(), elementType);
  if (elementType.isInteger())
    return wider == elementType
               ? builder.createOrFold<arith::ExtSIOp>(location, type, value)
               : builder.createOrFold<arith::TruncIOp>(location, type, value);
  if (auto number = dyn_cast_if_present<FloatAttr>(Elements(value).getNumber()))
    return splat(FloatAttr::get(elementType, number.getValueAsDouble()),
                 from.getShape());
  if (wider == elementType)
    return builder.createOrFold<arith::ExtFOp>(location, type, value);
  return builder.createOrFold<arith::TruncFOp>(location, type,
                                               convert(value, wider));
}

Value FlatBuilder::get(const Elements &elements, ArrayRef<int64_t> shape,
                       Type elementType) {
  Value value = view(elements.getRoot(),
                     View(elements.getView()).reshape(shape).simplify());
  return elementType ? convert(value, elementType) : value;
}

Value FlatBuilder::splat(TypedAttr number, ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, number.getType());
  return arith::ConstantOp::create(
      builder, location, DenseElementsAttr::get(type, Attribute(number)));
}

Value FlatBuilder::real(Type type, int64_t size, double number) {
  return splat(FloatAttr::get(type, number), size);
}

Value FlatBuilder::integer(Type type, int64_t size, int64_t number) {
  APInt bits = APInt(64, number).trunc(type.getIntOrFloatBitWidth());
  return splat(IntegerAttr::get(type, bits), size);
}

Value FlatBuilder::iota(const Strides &values, Type type) {
  return builder.createOrFold<IotaOp>(
      location,
      RankedTensorType::get(values.size(), type ? type : builder.getI64Type()),
      values);
}

Value FlatBuilder::compare(arith::CmpFPredicate predicate, const Elements &lhs,
                           const Elements &rhs) {
  Type type = getWiderType(lhs.getType(), rhs.getType());
  Value left = get(lhs, type), right = get(rhs, type);
  return builder.createOrFold<arith::CmpFOp>(location, predicate, left, right);
}

Value FlatBuilder::compare(arith::CmpIPredicate predicate, const Elements &lhs,
                           int64_t rhs) {
  Value left = get(lhs), right = integer(lhs.getType(), lhs.size(), rhs);
  return builder.createOrFold<arith::CmpIOp>(location, predicate, left, right);
}

Value FlatBuilder::select(const Elements &condition, const Elements &yes,
                          const Elements &no) {
  Type type = getWiderType(yes.getType(), no.getType());
  Value test = get(condition), first = get(yes, type), second = get(no, type);
  return builder.createOrFold<arith::SelectOp>(location, test, first, second);
}

Value FlatBuilder::reduce(arith::AtomicRMWKind kind, const Elements &operand,
                          int64_t width, TypedAttr initial) {
  using enum arith::AtomicRMWKind;
  Type type = initial ? initial.getType() : operand.getType();
  if (!initial && (kind == addf || kind == mulf))
    type = getWiderType(type, builder.getF32Type());
  if (!initial)
    initial = arith::getIdentityValueAttr(kind, type, builder, location);
  int64_t rows = operand.size() / width;
  auto op = ReduceOp::create(builder, location,
                             RankedTensorType::get({rows, 1}, type),
                             get(operand, {rows, width}, type), ArrayRef(width),
                             builder.getArrayAttr(initial));
  {
    OpBuilder::InsertionGuard guard(builder);
    Block *body = builder.createBlock(&op.getRegion(), {}, {type, type},
                                      {location, location});
    YieldOp::create(builder, location,
                    arith::getReductionOp(kind, builder, location,
                                          body->getArgument(1),
                                          body->getArgument(0)));
  }
  return reshape(op, rows);
}
