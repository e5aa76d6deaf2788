//===- Iteration.cpp - The shape that a body visits -----------------------===//

#include "Fusion.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

template <typename Op>
static Value applyWithNumber(OpBuilder &builder, Value lhs, int64_t rhs) {
  Location location = lhs.getLoc();
  return Op::create(builder, location, lhs,
                    arith::ConstantIntOp::create(builder, location, rhs, 64));
}

static Value writeSum(OpBuilder &builder, Location location,
                      const Strides &terms,
                      llvm::function_ref<Value(size_t)> getDigit) {
  Value sum;
  for (auto [dim, stride] : llvm::enumerate(terms.strides)) {
    if (stride == 0 || terms.extents[dim] == 1)
      continue;
    Value term = getDigit(dim);
    if (stride != 1)
      term = applyWithNumber<arith::MulIOp>(builder, term, stride);
    sum = sum ? arith::AddIOp::create(builder, location, sum, term) : term;
  }
  if (!sum)
    return arith::ConstantIntOp::create(builder, location, terms.offset, 64);
  return terms.offset == 0
             ? sum
             : applyWithNumber<arith::AddIOp>(builder, sum, terms.offset);
}

Value mid::writeLinearValues(OpBuilder &builder, Location location,
                             const Strides &values, ArrayRef<int64_t> shape) {
  auto getIndex = [&](size_t dim) -> Value {
    return IndexOp::create(builder, location, builder.getI64Type(), dim);
  };
  if (std::optional<Strides> aligned = values.over(shape))
    return writeSum(builder, location, *aligned, getIndex);
  Value position =
      writeSum(builder, location, Strides::rowMajor(shape), getIndex);
  Index places = values.getBoundaries();
  return writeSum(builder, location, values, [&](size_t dim) {
    Value above =
        applyWithNumber<arith::DivUIOp>(builder, position, places[dim]);
    return applyWithNumber<arith::RemUIOp>(builder, above, values.extents[dim]);
  });
}

IterationShape::IterationShape(ArrayRef<int64_t> dims,
                               std::optional<int64_t> width)
    : visited(dims), result(dims) {
  if (!width)
    return;
  if (width == 1 && visited.back() != 1)
    visited.push_back(1);
  size_t count = 1;
  while (getNumElements(ArrayRef(visited).take_back(count)) < *width)
    ++count;
  reduced.assign(ArrayRef(visited).take_back(count));
  result.assign(ArrayRef(visited).drop_back(count));
  result.append(count, 1);
}

Shape mid::getMatrixShape(const Boundaries &boundaries) {
  Shape shape = boundaries.getShape();
  while (shape.size() < 2)
    shape.insert(shape.begin(), 1);
  return shape;
}
