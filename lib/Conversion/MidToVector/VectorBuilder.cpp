//===- VectorBuilder.cpp - Builds ops on scalars and vectors --------------===//

#include "VectorBuilder.h"

#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tile;

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

static int countLanes(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getNumElements() : 1;
}

static Type withLanes(Type element, int lanes) {
  return lanes == 1 ? element : VectorType::get(lanes, element);
}

Value VectorBuilder::createI32(int64_t value) {
  return arith::ConstantOp::create(*this, getI32IntegerAttr(value));
}

Value VectorBuilder::spread(Value value) {
  if (lanes == 1 || isVector(value))
    return value;
  return createOrFold<vector::BroadcastOp>(withLanes(value.getType(), lanes),
                                           value);
}

Value VectorBuilder::apply(Operation *op, ValueRange operands) {
  SmallVector<Value, 3> values(operands);
  int count = 1;
  if (const auto *vector = llvm::find_if(values, isVector);
      vector != values.end()) {
    count = countLanes(*vector);
    for (Value &value : values)
      value = spread(value);
  }
  Operation *applied = insert(op->clone());
  applied->setOperands(values);
  Value result = applied->getResult(0);
  result.setType(withLanes(result.getType(), count));
  return result;
}

Value VectorBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  SmallVector<Value, 3> values{condition, ifTrue, ifFalse};
  if (llvm::any_of(values, isVector))
    for (Value &value : values)
      value = spread(value);
  return arith::SelectOp::create(*this, values[0], values[1], values[2]);
}

Value VectorBuilder::zeroUnless(Value mask, Value value) {
  return select(mask, value,
                arith::ConstantOp::create(*this, getZeroAttr(value.getType())));
}

Value VectorBuilder::combineLanes(Operation *op, Value vector) {
  for (int64_t half = countLanes(vector) / 2; half > 0; half /= 2) {
    auto take = [&](int64_t first) -> Value {
      if (half == 1)
        return vector::ExtractOp::create(*this, vector, first);
      return vector::ExtractStridedSliceOp::create(
          *this, vector, ArrayRef(first), ArrayRef(half), ArrayRef<int64_t>{1});
    };
    vector = apply(op, {take(0), take(half)});
  }
  return vector;
}

Value VectorBuilder::resize(Value value, Type element, bool isSigned) {
  unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  unsigned to = element.getIntOrFloatBitWidth();
  Type type = withLanes(element, countLanes(value));
  if (from == to)
    return value;
  if (from > to)
    return arith::TruncIOp::create(*this, type, value);
  if (isSigned)
    return arith::ExtSIOp::create(*this, type, value);
  return arith::ExtUIOp::create(*this, type, value);
}

static Value fromElements(ImplicitLocOpBuilder &builder,
                          ArrayRef<Value> elements) {
  if (elements.size() == 1)
    return elements.front();
  return vector::FromElementsOp::create(
      builder, withLanes(elements.front().getType(), elements.size()),
      elements);
}

/// The constant 32, as a shift of `value`.
static Value getWordBits(ImplicitLocOpBuilder &builder, Value value) {
  TypedAttr bits = builder.getI64IntegerAttr(32);
  if (auto type = dyn_cast<VectorType>(value.getType()))
    bits = DenseElementsAttr::get(type, bits);
  return arith::ConstantOp::create(builder, bits);
}

Value VectorBuilder::joinWords(Value words) {
  auto takeHalves = [&](int first) {
    SmallVector<Value> halves;
    for (int word = first; word < countLanes(words); word += 2)
      halves.push_back(vector::ExtractOp::create(*this, words, word));
    return resize(fromElements(*this, halves), getI64Type());
  };
  Value low = takeHalves(0), high = takeHalves(1);
  return arith::OrIOp::create(
      *this, low, arith::ShLIOp::create(*this, high, getWordBits(*this, high)));
}

Value VectorBuilder::splitWords(Value value) {
  Value high = arith::ShRUIOp::create(*this, value, getWordBits(*this, value));
  Value halves[] = {resize(value, getI32Type()), resize(high, getI32Type())};
  SmallVector<Value> words;
  for (int lane = 0; lane < countLanes(value); ++lane)
    for (Value half : halves)
      words.push_back(
          isVector(half) ? vector::ExtractOp::create(*this, half, lane) : half);
  return fromElements(*this, words);
}

static int getBytes(Type element) {
  return llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

static int getGranule(Type element, const Access &access) {
  return access.shape.granule ? access.shape.granule
                              : std::min(getBytes(element), 4);
}

/// Whether `element` is a float that no instruction knows.
static bool isHeldAsBits(Type element) {
  return isa<FloatType>(element) &&
         !isa<Float32Type, Float16Type, Float8E4M3FNUZType>(element);
}

static Value bitcast(ImplicitLocOpBuilder &builder, Value value, Type element) {
  return arith::BitcastOp::create(builder,
                                  withLanes(element, countLanes(value)), value);
}

Value VectorBuilder::load(Type element, const Access &access) {
  if (isHeldAsBits(element))
    return bitcast(
        *this, load(getIntegerType(element.getIntOrFloatBitWidth()), access),
        element);
  int count = access.shape.gathersPairs() ? 2 * lanes
              : access.shape.hasLanes()   ? lanes
                                          : 1;
  bool isWide = element.isInteger(64);
  Type held = withLanes(element.isInteger() ? getI32Type() : element,
                        isWide ? 2 * count : count);
  auto op = worker::LoadOp::create(
      *this, held, getI32Type(), access.pointer, access.stride, access.step,
      access.operand, count * getBytes(element), getGranule(element, access));
  access.pointer = op.getNext();
  return isWide ? joinWords(op.getValue()) : resize(op.getValue(), element);
}

void VectorBuilder::store(Value value, const Access &access) {
  Type element = getElementTypeOrSelf(value);
  if (isHeldAsBits(element))
    return store(
        bitcast(*this, value, getIntegerType(element.getIntOrFloatBitWidth())),
        access);
  if (access.shape.hasLanes())
    value = spread(value);
  int bytes = countLanes(value) * getBytes(element);
  if (element.isInteger())
    value =
        element.isInteger(64) ? splitWords(value) : resize(value, getI32Type());
  access.pointer = worker::StoreOp::create(
      *this, getI32Type(), value, access.pointer, access.stride, access.step,
      access.operand, bytes, getGranule(element, access));
}
