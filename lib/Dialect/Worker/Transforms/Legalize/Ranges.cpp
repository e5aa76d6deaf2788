//===- Ranges.cpp - What values a result can take -------------------------===//

#include "Ranges.h"

#include "Term.h"

#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

constexpr int kSearchDepth = 7;

unsigned getBitsPerLane(Type type, unsigned bytes) {
  auto vector = dyn_cast<VectorType>(type);
  return 8 * bytes / (vector ? vector.getNumElements() : 1);
}

static ConstantIntRanges inferRange(Value value, int depth) {
  unsigned width = ConstantIntRanges::getStorageBitwidth(value.getType());
  auto upTo = [&](const APInt &most) {
    return ConstantIntRanges::fromUnsigned(APInt::getZero(width), most);
  };
  ConstantIntRanges range = ConstantIntRanges::maxRange(width);
  Operation *op = value.getDefiningOp();
  if (!op || (depth == 0 && op->getNumOperands() > 0))
    return range;

  if (auto load = dyn_cast<LoadOp>(op); load && value == load.getValue())
    return upTo(APInt::getLowBitsSet(
        width, getBitsPerLane(value.getType(), load.getBytes())));
  if (isa<math::AbsIOp>(op)) {
    ConstantIntRanges source = inferRange(op->getOperand(0), depth - 1);
    return upTo(llvm::APIntOps::umax(source.smin().abs(), source.smax().abs()));
  }

  auto inferring = dyn_cast<InferIntRangeInterface>(op);
  if (!inferring)
    return range;
  SmallVector<IntegerValueRange> operands;
  for (Value operand : op->getOperands())
    operands.push_back(inferRange(operand, depth - 1));
  inferring.inferResultRangesFromOptional(
      operands, [&](Value, const IntegerValueRange &result) {
        if (!result.isUninitialized())
          range = result.getValue();
      });
  return range;
}

ConstantIntRanges getRange(Value value) {
  return inferRange(value, kSearchDepth);
}

unsigned countUnsignedBits(Value value) {
  return getRange(value).umax().getActiveBits();
}

unsigned countSignedBits(Value value) {
  ConstantIntRanges range = getRange(value);
  return std::max(range.smin().getSignificantBits(),
                  range.smax().getSignificantBits());
}

static double boundMagnitude(Value value, int depth);

/// A bound on the magnitude of an op's result, before it is rounded.
static double boundResult(Operation *op, int depth) {
  auto operand = [&](int number) {
    return boundMagnitude(op->getOperand(number), depth - 1);
  };
  return llvm::TypeSwitch<Operation *, double>(op)
      .Case<math::TanhOp, math::ErfOp, math::SinOp, math::CosOp>(
          [](auto) { return 1; })
      .Case<NegFOp, math::AbsFOp, math::CopySignOp, ExtFOp, TruncFOp,
            vector::BroadcastOp, vector::ExtractOp,
            vector::ExtractStridedSliceOp>([&](auto) { return operand(0); })
      .Case<MinimumFOp, MaximumFOp, MinNumFOp, MaxNumFOp>(
          [&](auto) { return std::max(operand(0), operand(1)); })
      .Case([&](SelectOp) { return std::max(operand(1), operand(2)); })
      .Case<AddFOp, SubFOp>([&](auto) { return operand(0) + operand(1); })
      .Case([&](MulFOp) { return operand(0) * operand(1); })
      .Case([](SIToFPOp convert) {
        return std::ldexp(0.5, countSignedBits(convert.getIn()));
      })
      .Case([](UIToFPOp convert) {
        return std::ldexp(1, countUnsignedBits(convert.getIn()));
      })
      .Default([](auto) { return kInfinity; });
}

static double boundMagnitude(Value value, int depth) {
  if (APFloat constant(0.0); matchPattern(value, m_ConstantFloat(&constant)))
    return constant.isNaN() ? 0 : std::abs(constant.convertToDouble());
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0)
    return kInfinity;

  auto type = cast<FloatType>(getElementTypeOrSelf(value));
  double largest =
      APFloat::getLargest(type.getFloatSemantics()).convertToDouble();
  // Room for rounding up to F16.
  double bound = boundResult(op, depth) * (1 + 0x1p-11);
  if (bound <= largest)
    return bound;
  bool saturates = hasFlag(op, FastMathFlags::ninf) || isa<ScalingExtFOp>(op);
  return saturates ? largest : kInfinity;
}

double boundResult(Operation *op) { return boundResult(op, kSearchDepth); }

bool isNeverInfinite(Value value) {
  return boundMagnitude(value, kSearchDepth) < kInfinity;
}

} // namespace tile::worker::legalize
