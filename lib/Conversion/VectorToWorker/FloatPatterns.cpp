//===- FloatPatterns.cpp - Arithmetic and conversions of floats -----------===//

#include "Selector.h"

#include "tile/Support/IR/Types.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::worker;
using arith::FastMathFlags;
using ipu::Opcode;

static bool hasFlag(Operation *op, FastMathFlags flag) {
  auto flags = cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr();
  return flags && bitEnumContainsAll(flags.getValue(), flag);
}

static bool isSingle(Value value) {
  return getElementTypeOrSelf(value).isF32();
}
/// The hardware's F16 arithmetic knows no infinity.
static bool isNative(Operation *op) {
  Value result = op->getResult(0);
  return isSingle(result) ||
         (isHalf(result) && hasFlag(op, FastMathFlags::ninf));
}

static Parts computeEach(Selector &selector, StringRef name, Type type,
                         ValueRange left, ValueRange right) {
  Parts parts;
  for (auto [first, second] : llvm::zip_equal(left, right))
    parts.push_back(
        selector.computeFloat(name, getLaneBytes(type), first, second));
  return parts;
}

static Parts mapWords(Selector &selector, ValueRange parts,
                      llvm::function_ref<Value(Value)> compute) {
  return selector.fromWords(
      llvm::map_to_vector(selector.toWords(parts), compute));
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

template <typename Op>
static void addArithmetic(Patterns &patterns, StringRef name) {
  patterns.add<Op>([=](Selector &selector, Op op, Operands operands) {
    return isNative(op) ? computeEach(selector, name, op.getType(), operands[0],
                                      operands[1])
                        : Parts();
  });
}

/// What the hardware does with one NaN is not established.
template <typename Op>
static void addExtremum(Patterns &patterns, StringRef name) {
  patterns.add<Op>([=](Selector &selector, Op op, Operands operands) {
    return hasFlag(op, FastMathFlags::nnan) && getLaneBytes(op.getType()) > 1
               ? computeEach(selector, name, op.getType(), operands[0],
                             operands[1])
               : Parts();
  });
}

/// The hardware takes both limits of F16 in one register.
static Parts selectClamp(Selector &selector, math::ClampFOp op,
                         Operands operands) {
  APFloat low(0.0), high(0.0);
  if (!isHalf(op) || !hasFlag(op, FastMathFlags::nnan) ||
      !matchPattern(op.getMin(), m_ConstantFloat(&low)) ||
      !matchPattern(op.getMax(), m_ConstantFloat(&high)))
    return {};
  Value limits = selector.getConstant(
      File::A,
      high.bitcastToAPInt().concat(low.bitcastToAPInt()).getZExtValue());
  Opcode opcode =
      getLanes(op.getType()) > 2 ? Opcode::F16v4clamp : Opcode::F16v2clamp;
  return llvm::map_to_vector<4>(operands[0], [&](Value part) {
    return selector.compute(opcode, {part, limits});
  });
}

template <typename Op>
static void addFunction(Patterns &patterns, StringRef name) {
  patterns.add<Op>([=](Selector &selector, Op op, Operands operands) {
    std::optional<Opcode> opcode =
        ipu::symbolizeOpcode(((isSingle(op) ? "f32" : "f16v2") + name).str());
    if (!opcode || !isNative(op))
      return Parts();
    return mapWords(selector, operands[0], [&](Value word) {
      return selector.compute(*opcode, {word});
    });
  });
}

template <typename Op>
static void addRounding(Patterns &patterns, ipu::Rounding mode) {
  patterns.add<Op>([=](Selector &selector, Op op, Operands operands) {
    if (!isSingle(op))
      return Parts();
    return mapWords(selector, operands[0], [&](Value word) {
      return selector.compute(Opcode::F32int, {word, int64_t(mode)});
    });
  });
}

static Parts selectDivision(Selector &selector, arith::DivFOp op,
                            Operands operands) {
  if (!isSingle(op))
    return {};
  bool isReciprocal = matchPattern(op.getLhs(), m_OneFloat());
  Parts dividends = selector.toWords(operands[0]), words;
  for (auto [dividend, divisor] :
       llvm::zip_equal(dividends, selector.toWords(operands[1])))
    words.push_back(
        isReciprocal ? selector.compute(Opcode::F32oox, {divisor})
                     : selector.compute(Opcode::F32div, {dividend, divisor}));
  return selector.fromWords(words);
}

//===----------------------------------------------------------------------===//
// Signs
//===----------------------------------------------------------------------===//

static Parts getSplat(Selector &selector, Type type, double value) {
  APFloat number = FloatAttr::get(getElementTypeOrSelf(type), value).getValue();
  return selector.broadcast(
      selector.getConstant(File::A, number.bitcastToAPInt().getZExtValue()),
      type);
}

/// Each of `magnitudes`, with the sign bit that `takeSign` leaves of `signs`.
static Parts withSigns(Selector &selector, Type type, ValueRange magnitudes,
                       ValueRange signs, Opcode takeSign) {
  Parts parts;
  for (auto [bit, magnitude, sign] :
       llvm::zip_equal(getSplat(selector, type, -0.0), magnitudes, signs)) {
    Value rest = selector.computeBits(Opcode::Andc, magnitude, bit);
    parts.push_back(selector.computeBits(
        Opcode::Or, rest, selector.computeBits(takeSign, bit, sign)));
  }
  return parts;
}

static Parts selectNegation(Selector &selector, arith::NegFOp op,
                            Operands operands) {
  Type type = op.getType();
  if (isNative(op))
    return computeEach(selector, "mul", type, getSplat(selector, type, -1),
                       operands[0]);
  return withSigns(selector, type, operands[0], operands[0], Opcode::Andc);
}

static Parts selectCopySign(Selector &selector, math::CopySignOp op,
                            Operands operands) {
  return withSigns(selector, op.getType(), operands[0], operands[1],
                   Opcode::And);
}

static Parts selectMagnitude(Selector &selector, math::AbsFOp op,
                             Operands operands) {
  return computeEach(selector, "absmax", op.getType(), operands[0],
                     operands[0]);
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

/// Doubles the size of each element, with the instruction for a whole word of
/// them if there are so many.
static Parts widen(Selector &selector, Type type, ValueRange parts,
                   Opcode ofHalfWord, Opcode ofWord) {
  bool isWhole = getLanes(type) * getLaneBytes(type) > 4;
  return llvm::map_to_vector<4>(selector.toWords(parts), [&](Value word) {
    return selector.compute(isWhole ? ofWord : ofHalfWord, {word});
  });
}

static Parts narrowQuads(Selector &selector, ValueRange pairs, Opcode opcode) {
  Parts parts;
  for (size_t pair = 0; pair < pairs.size(); pair += 2)
    parts.push_back(selector.compute(
        opcode, {selector.join(pairs[pair], pairs[pair + 1])}));
  return parts;
}

static Parts selectExtension(Selector &selector, arith::ExtFOp op,
                             Operands operands) {
  if (!isHalf(op.getIn()) || !hasFlag(op, FastMathFlags::ninf))
    return {};
  return widen(selector, op.getType(), operands[0], Opcode::F16tof32,
               Opcode::F16v2tof32);
}

static Parts selectTruncation(Selector &selector, arith::TruncFOp op,
                              Operands operands) {
  if (!isNative(op))
    return {};
  int lanes = getLanes(op.getType());
  if (lanes > 2)
    return narrowQuads(selector, operands[0], Opcode::F32v4tof16);
  return {selector.compute(lanes == 1 ? Opcode::F32tof16 : Opcode::F32v2tof16,
                           {operands[0].front()})};
}

/// Has casts multiply by the constant `scale`, or by its inverse if `sign` is
/// negative. One register holds that for the whole routine.
static bool setFp8Scale(Facts &facts, Value scale, int sign) {
  APFloat value(0.0);
  if (!matchPattern(scale, m_ConstantFloat(&value)) ||
      value.getExactLog2() == INT_MIN)
    return false;
  int exponent = sign * value.getExactLog2();
  return llvm::isInt<ipu::csr::kScaleBits>(exponent) &&
         std::exchange(facts.fp8Exponent, exponent).value_or(exponent) ==
             exponent;
}

static Parts selectQuantize(Selector &selector, arith::ScalingTruncFOp op,
                            Operands operands) {
  if (!isHalf(op.getIn()) || !setFp8Scale(selector.facts, op.getScale(), -1))
    return {};
  int lanes = getLanes(op.getType());
  if (lanes >= 8)
    return narrowQuads(selector, operands[0], Opcode::F16v8tof8);
  Parts words = selector.toWords(operands[0]);
  // Whatever lies beside a scalar must not count as saturated.
  if (lanes == 1)
    words = selector.pack({words.front(), selector.getZero(File::A)}, 2);
  for (Value &word : words)
    word = selector.compute(Opcode::F16v2tof8, {word});
  return selector.pack(words, 2);
}

static Parts selectDequantize(Selector &selector, arith::ScalingExtFOp op,
                              Operands operands) {
  if (!isHalf(op) || !setFp8Scale(selector.facts, op.getScale(), 1))
    return {};
  return widen(selector, op.getType(), operands[0], Opcode::F8v2tof16,
               Opcode::F8v4tof16);
}

template <typename Op>
static void addFromInteger(Patterns &patterns, Opcode opcode) {
  patterns.add<Op>([=](Selector &selector, Op op, Operands operands) {
    if (!isSingle(op) || !getElementTypeOrSelf(op.getIn()).isInteger(32))
      return Parts();
    return selector.fromWords(llvm::map_to_vector(operands[0], [&](Value lane) {
      return selector.compute(opcode, {selector.move(lane, File::A)});
    }));
  });
}

template <typename Op>
static void addToInteger(Patterns &patterns, Opcode opcode) {
  patterns.add<Op>([=](Selector &selector, Op op, Operands operands) {
    Parts lanes;
    if (!isSingle(op.getIn()) || !getElementTypeOrSelf(op).isInteger(32))
      return lanes;
    for (Value word : selector.toWords(operands[0])) {
      Value whole = selector.compute(Opcode::F32int,
                                     {word, int64_t(ipu::Rounding::ToZero)});
      lanes.push_back(
          selector.move(selector.compute(opcode, {whole}), File::M));
    }
    return lanes;
  });
}

void worker::addFloatPatterns(Patterns &patterns) {
  addArithmetic<arith::AddFOp>(patterns, "add");
  addArithmetic<arith::SubFOp>(patterns, "sub");
  addArithmetic<arith::MulFOp>(patterns, "mul");
  addExtremum<arith::MaxNumFOp>(patterns, "max");
  addExtremum<arith::MinNumFOp>(patterns, "min");
  patterns.add<math::ClampFOp>(selectClamp);
  patterns.add<arith::DivFOp>(selectDivision);

  addFunction<math::ExpOp>(patterns, "exp");
  addFunction<math::Exp2Op>(patterns, "exp2");
  addFunction<math::LogOp>(patterns, "ln");
  addFunction<math::Log2Op>(patterns, "log2");
  addFunction<math::TanhOp>(patterns, "tanh");
  addFunction<math::SqrtOp>(patterns, "sqrt");
  addFunction<math::RsqrtOp>(patterns, "oorx");
  addRounding<math::RoundEvenOp>(patterns, ipu::Rounding::NearestEven);
  addRounding<math::CeilOp>(patterns, ipu::Rounding::Up);
  addRounding<math::FloorOp>(patterns, ipu::Rounding::Down);
  addRounding<math::TruncOp>(patterns, ipu::Rounding::ToZero);
  addRounding<math::RoundOp>(patterns, ipu::Rounding::NearestAway);

  patterns.add<arith::NegFOp>(selectNegation);
  patterns.add<math::CopySignOp>(selectCopySign);
  patterns.add<math::AbsFOp>(selectMagnitude);

  patterns.add<arith::ExtFOp>(selectExtension);
  patterns.add<arith::TruncFOp>(selectTruncation);
  patterns.add<arith::ScalingTruncFOp>(selectQuantize);
  patterns.add<arith::ScalingExtFOp>(selectDequantize);
  addFromInteger<arith::SIToFPOp>(patterns, Opcode::F32fromi32);
  addFromInteger<arith::UIToFPOp>(patterns, Opcode::F32fromui32);
  addToInteger<arith::FPToSIOp>(patterns, Opcode::F32toi32);
  addToInteger<arith::FPToUIOp>(patterns, Opcode::F32toui32);
}
