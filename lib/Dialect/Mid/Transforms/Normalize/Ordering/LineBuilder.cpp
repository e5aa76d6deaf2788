//===- LineBuilder.cpp - Flat ops along one dimension ---------------------===//

#include "LineBuilder.h"

#include "tile/Dialect/Mid/Transforms/BodyLifter.h"
#include "tile/Support/IR/Types.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

Value LineBuilder::orElse(Value condition, Value value, int64_t number) {
  return choose(condition, value,
                integer(getElementTypeOrSelf(value), getSize(value), number));
}

Value LineBuilder::countTrue(Value conditions, int64_t width) {
  Value ones = create<arith::ExtUIOp>(
      withElements(conditions.getType(), builder.getI32Type()), conditions);
  return width == 1 ? ones : reduce(arith::AtomicRMWKind::addi, ones, width);
}

Value LineBuilder::bitcast(Value value, Type elementType) {
  if (getElementTypeOrSelf(value) == elementType)
    return value;
  return create<arith::BitcastOp>(withElements(value.getType(), elementType),
                                  value);
}

Value LineBuilder::getBits(Value value) {
  return bitcast(value,
                 builder.getIntegerType(
                     getElementTypeOrSelf(value).getIntOrFloatBitWidth()));
}

Value LineBuilder::read(Value value, const Strides &access) {
  return get(Elements(value).view(access), getElementTypeOrSelf(value));
}

Values LineBuilder::read(ValueRange values, const Strides &access) {
  return llvm::map_to_vector<2>(
      values, [&](Value value) { return read(value, access); });
}

Value LineBuilder::window(Value value, Lines lines, int64_t offset,
                          int64_t length) {
  return view(value,
              View(getShapeOf(value))
                  .reshape({lines.outer, lines.length, lines.inner})
                  .slice({0, offset, 0}, {lines.outer, length, lines.inner})
                  .reshape(lines.outer * length * lines.inner)
                  .simplify());
}

Value LineBuilder::pad(Value value, Lines lines, int64_t length,
                       int64_t number) {
  if (length == lines.length)
    return value;
  Value positions =
      count(Strides::digit({lines.outer, length, lines.inner}, 1));
  Value inside = compare(arith::CmpIPredicate::slt, positions, lines.length);
  return orElse(inside, window(value, lines, 0, length), number);
}

Value LineBuilder::gather(Value table, int64_t width, Value rows) {
  int64_t count = getSize(rows);
  Value matrix = reshape(table, {getSize(table) / width, width});
  Value picked = GatherOp::create(
      builder, location,
      RankedTensorType::get({count, width}, getElementTypeOrSelf(table)),
      matrix, reshape(rows, {count, 1}));
  return reshape(picked, count * width);
}

Value LineBuilder::takeAlong(Value value, Lines lines, Value positions) {
  Value starts = count(
      {0, {lines.outer, getSize(positions) / lines.outer}, {lines.length, 0}});
  return gather(value, lines.inner, create<arith::AddIOp>(starts, positions));
}

Values LineBuilder::applyBody(Block &body, ValueRange arguments,
                              ValueRange results) {
  BodyLifter lifter(*this, getSize(arguments.front()));
  for (auto [scalar, tensor] : llvm::zip_equal(body.getArguments(), arguments))
    lifter.bind(scalar, tensor);
  for (Operation &op : body.without_terminator())
    lifter.lift(&op);
  return llvm::map_to_vector<2>(
      results, [&](Value result) { return lifter.lookUp(result); });
}
