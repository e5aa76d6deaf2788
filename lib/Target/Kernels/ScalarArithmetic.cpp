//===- ScalarArithmetic.cpp - What each scalar operation computes ---------===//

#include "../Vectorize.h"
#include "Interpreter.h"

#include "tile/Target/FloatFormats.h"

#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>

using namespace tile;
using namespace tile::kernels;

/// The signed quotient and remainder, for any operands.
static std::pair<int64_t, int64_t> divide(int64_t a, int64_t b) {
  if (b == 0 || b == -1)
    return {uint64_t(a) * b, 0};
  return {a / b, a % b};
}

/// The signed quotient, rounded up if `direction` is 1 and down if it is -1.
static int64_t divideTowards(int64_t a, int64_t b, int direction) {
  auto [quotient, remainder] = divide(a, b);
  int lost = (remainder < 0) == (b < 0) ? 1 : -1;
  return remainder != 0 && lost == direction ? quotient + direction : quotient;
}

static int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1)
    return 0;
  uint64_t result = 1, square = base;
  for (uint64_t bits = exponent; bits != 0; bits >>= 1, square *= square)
    result *= bits & 1 ? square : 1;
  return result;
}

static int64_t toSigned(float x, int width) {
  float limit = std::ldexp(1.0F, width - 1);
  if (std::isnan(x))
    return 0;
  return x >= limit ? llvm::maxIntN(width) : int64_t(std::max(x, -limit));
}

static uint64_t toUnsigned(float x, int width) {
  if (x >= std::ldexp(1.0F, width))
    return llvm::maxUIntN(width);
  return x > 0 ? uint64_t(x) : 0;
}

/// The minimum that propagates NaN and puts -0 below +0.
static float minimum(float x, float y) {
  return std::isnan(x) || x < y || (x == y && std::signbit(x)) ? x : y;
}

static void bitcast(ScalarType from, const Block &source, ScalarType to,
                    Block &result, int lanes) {
  for (int lane = 0; lane < lanes; ++lane) {
    int64_t bits = isFloat(from) ? 0 : source.ints[lane];
    auto *bytes = reinterpret_cast<uint8_t *>(&bits);
    if (isFloat(from))
      encodeFloats(from, source.floats[lane], bytes);
    if (isFloat(to))
      decodeFloats(to, bytes, result.floats[lane]);
    else
      result.ints[lane] = bits;
  }
}

int64_t kernels::evaluate(const ScalarBody &body, ScalarValue value,
                          MutableArrayRef<Block> blocks, int lanes) {
  const auto &[op, type, operands, immediate] = body.instructions[value];
  Block &result = blocks[value];
  const Block &first = blocks[operands.front()];
  const Block &last = blocks[operands.back()];
  ScalarType from = body.getType(operands.front());
  const uint64_t width = getBitWidth(from);
  const uint64_t mask = llvm::maxUIntN(width);

  // An expression sees the operands as signed a and b, unsigned u and v, or
  // floats x and y.
#define INTS(Op, field, expression)                                            \
  case ScalarOp::Op:                                                           \
    for (int lane = 0; lane < lanes; ++lane) {                                 \
      [[maybe_unused]] int64_t a = first.ints[lane], b = last.ints[lane];      \
      [[maybe_unused]] uint64_t u = a & mask, v = b & mask;                    \
      result.field[lane] = (expression);                                       \
    }                                                                          \
    break
#define FLOATS(Op, field, expression)                                          \
  case ScalarOp::Op:                                                           \
    for (int lane = 0; lane < lanes; ++lane) {                                 \
      [[maybe_unused]] float x = first.floats[lane], y = last.floats[lane];    \
      result.field[lane] = (expression);                                       \
    }                                                                          \
    break

  switch (op) {
    INTS(AddI, ints, u + v);
    INTS(SubI, ints, u - v);
    INTS(MulI, ints, u * v);
    INTS(AndI, ints, u & v);
    INTS(OrI, ints, u | v);
    INTS(XOrI, ints, u ^ v);
    INTS(ShLI, ints, v < width ? u << v : 0);
    INTS(ShRSI, ints, a >> std::min(v, width - 1));
    INTS(ShRUI, ints, v < width ? u >> v : 0);
    INTS(MinSI, ints, std::min(a, b));
    INTS(MaxSI, ints, std::max(a, b));
    INTS(MinUI, ints, std::min(u, v));
    INTS(MaxUI, ints, std::max(u, v));
    INTS(DivSI, ints, divide(a, b).first);
    INTS(DivUI, ints, v != 0 ? u / v : 0);
    INTS(CeilDivSI, ints, divideTowards(a, b, 1));
    INTS(CeilDivUI, ints, v != 0 ? u / v + (u % v != 0) : 0);
    INTS(FloorDivSI, ints, divideTowards(a, b, -1));
    INTS(RemSI, ints, divide(a, b).second);
    INTS(RemUI, ints, v != 0 ? u % v : 0);
    INTS(IPowI, ints, power(a, b));
    INTS(AbsI, ints, a < 0 ? -u : u);
    INTS(CtLz, ints, width - std::bit_width(u));
    INTS(CtTz, ints, u != 0 ? std::countr_zero(u) : width);
    INTS(CtPop, ints, std::popcount(u));
    INTS(CmpIEQ, ints, a == b);
    INTS(CmpINE, ints, a != b);
    INTS(CmpISLT, ints, a < b);
    INTS(CmpISLE, ints, a <= b);
    INTS(CmpISGT, ints, a > b);
    INTS(CmpISGE, ints, a >= b);
    INTS(CmpIULT, ints, u < v);
    INTS(CmpIULE, ints, u <= v);
    INTS(CmpIUGT, ints, u > v);
    INTS(CmpIUGE, ints, u >= v);
    FLOATS(AddF, floats, x + y);
    FLOATS(SubF, floats, x - y);
    FLOATS(MulF, floats, x * y);
    FLOATS(MinimumF, floats, minimum(x, y));
    FLOATS(MaximumF, floats, -minimum(-x, -y));
    FLOATS(MinNumF, floats, std::fmin(x, y));
    FLOATS(MaxNumF, floats, std::fmax(x, y));
    FLOATS(CopySign, floats, std::copysign(x, y));
    FLOATS(DivF, floats, x / y);
    FLOATS(RemF, floats, std::fmod(x, y));
    FLOATS(PowF, floats, std::pow(x, y));
    FLOATS(Atan2, floats, std::atan2(x, y));
    FLOATS(NegF, floats, -x);
    FLOATS(AbsF, floats, std::fabs(x));
    FLOATS(Floor, floats, std::floor(x));
    FLOATS(Ceil, floats, std::ceil(x));
    FLOATS(Round, floats, std::round(x));
    FLOATS(RoundEven, floats, std::nearbyint(x));
    FLOATS(Trunc, floats, std::trunc(x));
    FLOATS(Exp, floats, std::exp(x));
    FLOATS(Exp2, floats, std::exp2(x));
    FLOATS(ExpM1, floats, std::expm1(x));
    FLOATS(Log, floats, std::log(x));
    FLOATS(Log2, floats, std::log2(x));
    FLOATS(Log10, floats, std::log10(x));
    FLOATS(Log1p, floats, std::log1p(x));
    FLOATS(Sqrt, floats, std::sqrt(x));
    FLOATS(Rsqrt, floats, 1 / std::sqrt(x));
    FLOATS(Cbrt, floats, std::cbrt(x));
    FLOATS(Sin, floats, std::sin(x));
    FLOATS(Cos, floats, std::cos(x));
    FLOATS(Tan, floats, std::tan(x));
    FLOATS(Asin, floats, std::asin(x));
    FLOATS(Acos, floats, std::acos(x));
    FLOATS(Atan, floats, std::atan(x));
    FLOATS(Sinh, floats, std::sinh(x));
    FLOATS(Cosh, floats, std::cosh(x));
    FLOATS(Tanh, floats, std::tanh(x));
    FLOATS(Asinh, floats, std::asinh(x));
    FLOATS(Acosh, floats, std::acosh(x));
    FLOATS(Atanh, floats, std::atanh(x));
    FLOATS(Erf, floats, std::erf(x));
    FLOATS(Erfc, floats, std::erfc(x));
    FLOATS(CmpFOEQ, ints, x == y);
    FLOATS(CmpFONE, ints, std::islessgreater(x, y));
    FLOATS(CmpFOLT, ints, x < y);
    FLOATS(CmpFOLE, ints, x <= y);
    FLOATS(CmpFOGT, ints, x > y);
    FLOATS(CmpFOGE, ints, x >= y);
    FLOATS(CmpFORD, ints, !std::isunordered(x, y));
    FLOATS(CmpFUEQ, ints, !std::islessgreater(x, y));
    FLOATS(CmpFUNE, ints, x != y);
    FLOATS(CmpFULT, ints, !(x >= y));
    FLOATS(CmpFULE, ints, !(x > y));
    FLOATS(CmpFUGT, ints, !(x <= y));
    FLOATS(CmpFUGE, ints, !(x < y));
    FLOATS(CmpFUNO, ints, std::isunordered(x, y));
    INTS(ExtSI, ints, a);
    INTS(ExtUI, ints, u);
    INTS(TruncI, ints, a);
    FLOATS(ExtF, floats, x);
    FLOATS(TruncF, floats, x);
    INTS(SIToFP, floats, a);
    INTS(UIToFP, floats, u);
    FLOATS(FPToSI, ints, toSigned(x, getBitWidth(type)));
    FLOATS(FPToUI, ints, toUnsigned(x, getBitWidth(type)));
#undef INTS
#undef FLOATS
  case ScalarOp::Bitcast:
    bitcast(from, first, type, result, lanes);
    break;
  case ScalarOp::Select:
    for (int lane = 0; lane < lanes; ++lane) {
      const Block &chosen = first.ints[lane] ? blocks[operands[1]] : last;
      if (isFloat(type))
        result.floats[lane] = chosen.floats[lane];
      else
        result.ints[lane] = chosen.ints[lane];
    }
    return 0;
  case ScalarOp::Constant:
  case ScalarOp::Load:
  case ScalarOp::Gather:
  case ScalarOp::LoopIndex:
  case ScalarOp::Scalar:
  case ScalarOp::Accumulator:
    llvm_unreachable("the interpreter runs what reads more than values");
  }

  if (isFloat(type))
    return roundFloats(type, {result.floats, size_t(lanes)});
  for (int lane = 0, bits = getBitWidth(type); lane < lanes; ++lane)
    result.ints[lane] = llvm::SignExtend64(result.ints[lane], bits);
  return 0;
}
