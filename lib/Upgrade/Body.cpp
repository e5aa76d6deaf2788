//===- Body.cpp - What a loop nest does at each point ---------------------===//

#include "Body.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"
#include "tile/Target/Layout/Digits.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::upgrade;

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

Array Array::strided(ScalarType type, planner::Place place,
                     ArrayRef<int64_t> strides) {
  Array array{type, place};
  for (auto [dim, stride] : llvm::enumerate(strides))
    array.loops.push_back({int(dim), 1, INT64_MAX, stride});
  return array;
}

Array Array::matrix(ScalarType type, planner::Place place, int64_t rows,
                    int64_t columns, StorageOrder order, int fp8Scale) {
  Shape padded = {rows, columns};
  for (auto [extent, multiple] : llvm::zip(padded, order.getMultiples(2)))
    extent = llvm::alignTo(extent, multiple);
  return {type, place, order.getLoops(padded), fp8Scale};
}

int64_t Array::getOffset(int dim, int64_t index) const {
  return getStorageOffset(loops, dim, index);
}

bool Array::operator==(const Array &other) const {
  auto getFields = [](const Array &array) {
    return std::tie(array.type, array.place.buffer, array.place.offset,
                    array.reach);
  };
  auto getLoop = [](const StorageLoop &loop) {
    return std::tie(loop.dim, loop.step, loop.count, loop.stride);
  };
  return getFields(*this) == getFields(other) &&
         std::ranges::equal(loops, other.loops, {}, getLoop, getLoop);
}

Array Array::shifted(int64_t elements) const {
  Array array = *this;
  array.place.offset += elements * getByteSize(type);
  return array;
}

//===----------------------------------------------------------------------===//
// Arguments and results
//===----------------------------------------------------------------------===//

Body::Body(MLIRContext *context)
    : builder(UnknownLoc::get(context), context),
      function(func::FuncOp::create(builder.getLoc(), "body",
                                    builder.getFunctionType({}, {}))) {
  builder.setInsertionPointToEnd(function->addEntryBlock());
}

Type Body::getType(ScalarType type) {
  return mid::getElementType(builder.getContext(), type);
}

Value Body::addArgument(size_t position, Type type) {
  return function->getBody().insertArgument(position, type, builder.getLoc());
}

Value Body::load(const Array &array) {
  if (const Array *known = llvm::find(inputs, array); known != inputs.end())
    return function->getArgument(known - inputs.begin());
  Type type = getType(array.type);
  inputs.push_back(array);
  return addArgument(inputs.size() - 1,
                     array.reach ? MemRefType::get(ShapedType::kDynamic, type)
                                 : type);
}

Value Body::gather(const Array &table, Value position) {
  Value index =
      arith::IndexCastOp::create(builder, builder.getIndexType(), position);
  return memref::LoadOp::create(builder, load(table), index);
}

void Body::store(const Array &array, Value value) {
  outputs.push_back(array);
  stored.push_back(value);
}

Value Body::count(const Array &array) {
  counters.push_back(array);
  return addArgument(inputs.size() + counters.size() - 1, builder.getI32Type());
}

Value Body::pass(Type type, uint32_t bits) {
  scalars.push_back(bits);
  return addArgument(inputs.size() + counters.size() + scalars.size() - 1,
                     type);
}

Value Body::carry(TypedAttr initial) {
  Value accumulator =
      function->getBody().addArgument(initial.getType(), builder.getLoc());
  accumulators[accumulator] = {initial, accumulator};
  return accumulator;
}

void Body::update(Value accumulator, Value next) {
  accumulators[accumulator].second = next;
}

func::FuncOp Body::finish() {
  for (auto [initial, next] : llvm::make_second_range(accumulators))
    stored.push_back(next);
  func::ReturnOp::create(builder, stored);
  function->setFunctionType(builder.getFunctionType(
      function->getBody().getArgumentTypes(), ValueRange(stored)));
  for (auto [accumulator, values] : accumulators)
    function->setArgAttr(cast<BlockArgument>(accumulator).getArgNumber(),
                         "mid.initial", values.first);
  return *function;
}

//===----------------------------------------------------------------------===//
// Reals
//===----------------------------------------------------------------------===//

template <typename Op>
static Real append(Real left, Real right) {
  auto builder = OpBuilder::atBlockEnd(left.value.getParentBlock());
  return {Op::create(builder, left.value.getLoc(), left.value, right.value)};
}

Real upgrade::operator+(Real left, Real right) {
  return append<arith::AddFOp>(left, right);
}
Real upgrade::operator-(Real left, Real right) {
  return append<arith::SubFOp>(left, right);
}
Real upgrade::operator*(Real left, Real right) {
  return append<arith::MulFOp>(left, right);
}
Real upgrade::operator/(Real left, Real right) {
  return append<arith::DivFOp>(left, right);
}

Real Body::constant(float number) {
  return {arith::ConstantOp::create(builder, builder.getF32FloatAttr(number))};
}

Real Body::pass(float number) {
  return {pass(builder.getF32Type(), std::bit_cast<uint32_t>(number))};
}

Real Body::sum(Real term) { return reduce<arith::AddFOp>(0, term); }

/// Builds a conversion whose operand and result are known to be finite or NaN.
template <typename Op>
static Value convertFinite(ImplicitLocOpBuilder &builder, Type type,
                           ValueRange operands) {
  auto op = Op::create(builder, TypeRange(type), operands);
  op.setFastmath(arith::FastMathFlags::ninf);
  return op;
}

Real Body::widen(Value value) {
  if (value.getType().isF32())
    return {value};
  if (value.getType().isF16())
    return {arith::ExtFOp::create(builder, builder.getF32Type(), value)};
  Value half = convertFinite<arith::ScalingExtFOp>(
      builder, builder.getF16Type(), {value, constant(1).value});
  return {convertFinite<arith::ExtFOp>(builder, builder.getF32Type(), half)};
}

Value Body::narrow(Real real, ScalarType type) {
  if (type == ScalarType::F32)
    return real.value;
  if (type == ScalarType::F16)
    return arith::TruncFOp::create(builder, builder.getF16Type(), real.value);
  // The tile's casts saturate, but take an F16 infinity for NaN.
  real = apply<arith::MinimumFOp>(real, constant(kLargestF16));
  real = apply<arith::MaximumFOp>(real, constant(-kLargestF16));
  Value half =
      convertFinite<arith::TruncFOp>(builder, builder.getF16Type(), real.value);
  return convertFinite<arith::ScalingTruncFOp>(builder, getType(type),
                                               {half, constant(1).value});
}

Real Body::read(const Array &array) {
  Real real = widen(load(array));
  return array.type == ScalarType::F8
             ? real * pass(std::ldexp(1.0F, array.fp8Scale))
             : real;
}

void Body::write(const Array &array, Real real) {
  if (array.type == ScalarType::F8)
    real = real * pass(std::ldexp(1.0F, -array.fp8Scale));
  store(array, narrow(real, array.type));
}
