//===- ScalarOperation.cpp - One step of scalar arithmetic ----------------===//

#include "tile/Target/Layout/ScalarOperation.h"

#include "tile/Target/Layout/FloatFormats.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>

using namespace tile;

namespace {
/// One run of an operation.
struct Step {
  ArrayRef<const ScalarLanes *> operands;
  ScalarLanes &result;
  int count;
  LaneType from, to;
};

/// How the types of an operation's operands and result are related.
enum class Signature {
  Unary,
  Binary,
  Comparison,
  /// Between two floats, or two integers.
  Resize,
  /// Between a float and an integer.
  Conversion,
  Bitcast,
  Select
};
} // namespace

struct ScalarOperation::Definition {
  Signature signature;
  /// Whether the operands are floats, if they cannot be of either kind.
  std::optional<bool> takesFloats;
  /// Sets the lanes of the result, without narrowing them to its type.
  void (*compute)(const Step &step);
};

LaneType::LaneType(ScalarType type)
    : real(isFloat(type) ? std::optional(type) : std::nullopt),
      width(type == ScalarType::I1 ? 1 : 8 * getByteSize(type)) {}

/// The lanes of other types have 64 bits, which `ints` can copy.
static bool isHeldAsF32(LaneType type) {
  return type.real && type.real != ScalarType::F64;
}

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

static int64_t toSigned(double x, int width) {
  double limit = std::ldexp(1.0, width - 1);
  if (std::isnan(x))
    return 0;
  return x >= limit ? llvm::maxIntN(width) : int64_t(std::max(x, -limit));
}

static uint64_t toUnsigned(double x, int width) {
  if (x >= std::ldexp(1.0, width))
    return llvm::maxUIntN(width);
  return x > 0 ? uint64_t(x) : 0;
}

/// The minimum that propagates NaN and puts -0 below +0.
template <typename Real>
static Real minimum(Real x, Real y) {
  return std::isnan(x) || x < y || (x == y && std::signbit(x)) ? x : y;
}

/// Calls `visit` with the member of `ScalarLanes` that holds floats of `type`.
template <typename Visit>
static void withReals(LaneType type, Visit visit) {
  isHeldAsF32(type) ? visit(&ScalarLanes::floats)
                    : visit(&ScalarLanes::doubles);
}

/// Sets the lanes of a float result, so that narrowing them rounds only once.
template <typename Get>
static void setReals(const Step &step, Get get) {
  ScalarType type = *step.to.real;
  for (int lane = 0; lane < step.count; ++lane) {
    auto number = get(lane);
    if (type == ScalarType::F64)
      step.result.doubles[lane] = number;
    else if (type == ScalarType::F32 || std::is_same_v<decltype(number), float>)
      step.result.floats[lane] = number;
    else
      step.result.floats[lane] = narrowFor(type, number);
  }
}

static void convertFloats(const Step &step) {
  withReals(step.from, [&](auto reals) {
    setReals(step, [&](int lane) { return (step.operands[0]->*reals)[lane]; });
  });
}

static void convertSigned(const Step &step) {
  setReals(step, [&](int lane) { return step.operands[0]->ints[lane]; });
}

static void convertUnsigned(const Step &step) {
  uint64_t mask = llvm::maxUIntN(step.from.width);
  setReals(step, [&](int lane) { return step.operands[0]->ints[lane] & mask; });
}

template <auto Convert>
static void convertToIntegers(const Step &step) {
  withReals(step.from, [&](auto reals) {
    for (int lane = 0; lane < step.count; ++lane)
      step.result.ints[lane] =
          Convert((step.operands[0]->*reals)[lane], step.to.width);
  });
}

static void selectLanes(const Step &step) {
  bool floats = isHeldAsF32(step.to);
  for (int lane = 0; lane < step.count; ++lane) {
    const ScalarLanes *chosen =
        step.operands[step.operands[0]->ints[lane] ? 1 : 2];
    if (floats)
      step.result.floats[lane] = chosen->floats[lane];
    else
      step.result.ints[lane] = chosen->ints[lane];
  }
}

static void bitcastLanes(const Step &step) {
  bool encodes = isHeldAsF32(step.from), decodes = isHeldAsF32(step.to);
  for (int lane = 0; lane < step.count; ++lane) {
    int64_t bits = encodes ? 0 : step.operands[0]->ints[lane];
    auto *bytes = reinterpret_cast<uint8_t *>(&bits);
    if (encodes)
      encodeFloats(*step.from.real, step.operands[0]->floats[lane], bytes);
    if (decodes)
      decodeFloats(*step.to.real, bytes, step.result.floats[lane]);
    else
      step.result.ints[lane] = bits;
  }
}

template <typename Function>
static void computeIntegers(const Step &step, Function function) {
  const ScalarLanes &first = *step.operands.front(),
                    &last = *step.operands.back();
  uint64_t mask = llvm::maxUIntN(step.from.width);
  for (int lane = 0; lane < step.count; ++lane) {
    int64_t a = first.ints[lane], b = last.ints[lane];
    step.result.ints[lane] =
        function(a, b, a & mask, b & mask, step.from.width);
  }
}

/// `function` gives a float of its operands' type, or a truth value.
template <typename Function>
static void computeFloats(const Step &step, Function function) {
  withReals(step.from, [&](auto reals) {
    const auto &first = step.operands.front()->*reals,
               &last = step.operands.back()->*reals;
    for (int lane = 0; lane < step.count; ++lane) {
      auto value = function(first[lane], last[lane]);
      if constexpr (std::is_same_v<decltype(value), bool>)
        step.result.ints[lane] = value;
      else
        (step.result.*reals)[lane] = value;
    }
  });
}

// An expression sees the operands as signed a and b, unsigned u and v, or
// floats x and y.
#define INTS(name, signature, expression)                                      \
  {                                                                            \
    name, {                                                                    \
      signature, false, [](const Step &step) {                                 \
        computeIntegers(                                                       \
            step,                                                              \
            []([[maybe_unused]] int64_t a, [[maybe_unused]] int64_t b,         \
               [[maybe_unused]] uint64_t u, [[maybe_unused]] uint64_t v,       \
               [[maybe_unused]] uint64_t width) -> int64_t {                   \
              return expression;                                               \
            });                                                                \
      }                                                                        \
    }                                                                          \
  }
#define FLOATS(name, signature, expression)                                    \
  {                                                                            \
    name, {                                                                    \
      signature, true, [](const Step &step) {                                  \
        computeFloats(                                                         \
            step, [](auto x, [[maybe_unused]] auto y) { return expression; }); \
      }                                                                        \
    }                                                                          \
  }

static const llvm::StringMap<ScalarOperation::Definition> &getDefinitions() {
  using enum Signature;
  static const llvm::StringMap<ScalarOperation::Definition> definitions = {
      INTS("arith.addi", Binary, u + v),
      INTS("arith.subi", Binary, u - v),
      INTS("arith.muli", Binary, u * v),
      INTS("arith.andi", Binary, u & v),
      INTS("arith.ori", Binary, u | v),
      INTS("arith.xori", Binary, u ^ v),
      INTS("arith.shli", Binary, v < width ? u << v : 0),
      INTS("arith.shrsi", Binary, a >> std::min(v, width - 1)),
      INTS("arith.shrui", Binary, v < width ? u >> v : 0),
      INTS("arith.minsi", Binary, std::min(a, b)),
      INTS("arith.maxsi", Binary, std::max(a, b)),
      INTS("arith.minui", Binary, std::min(u, v)),
      INTS("arith.maxui", Binary, std::max(u, v)),
      INTS("arith.divsi", Binary, divide(a, b).first),
      INTS("arith.divui", Binary, v != 0 ? u / v : 0),
      INTS("arith.ceildivsi", Binary, divideTowards(a, b, 1)),
      INTS("arith.ceildivui", Binary, v != 0 ? u / v + (u % v != 0) : 0),
      INTS("arith.floordivsi", Binary, divideTowards(a, b, -1)),
      INTS("arith.remsi", Binary, divide(a, b).second),
      INTS("arith.remui", Binary, v != 0 ? u % v : 0),
      INTS("math.ipowi", Binary, power(a, b)),
      INTS("math.absi", Unary, a < 0 ? -u : u),
      INTS("math.ctlz", Unary, width - std::bit_width(u)),
      INTS("math.cttz", Unary, u != 0 ? std::countr_zero(u) : width),
      INTS("math.ctpop", Unary, std::popcount(u)),
      FLOATS("arith.addf", Binary, x + y),
      FLOATS("arith.subf", Binary, x - y),
      FLOATS("arith.mulf", Binary, x * y),
      FLOATS("arith.minimumf", Binary, minimum(x, y)),
      FLOATS("arith.maximumf", Binary, -minimum(-x, -y)),
      FLOATS("arith.minnumf", Binary, std::fmin(x, y)),
      FLOATS("arith.maxnumf", Binary, std::fmax(x, y)),
      FLOATS("math.copysign", Binary, std::copysign(x, y)),
      FLOATS("arith.divf", Binary, x / y),
      FLOATS("arith.remf", Binary, std::fmod(x, y)),
      FLOATS("math.powf", Binary, std::pow(x, y)),
      FLOATS("math.atan2", Binary, std::atan2(x, y)),
      FLOATS("arith.negf", Unary, -x),
      FLOATS("math.absf", Unary, std::fabs(x)),
      FLOATS("math.floor", Unary, std::floor(x)),
      FLOATS("math.ceil", Unary, std::ceil(x)),
      FLOATS("math.round", Unary, std::round(x)),
      FLOATS("math.roundeven", Unary, std::nearbyint(x)),
      FLOATS("math.trunc", Unary, std::trunc(x)),
      FLOATS("math.exp", Unary, std::exp(x)),
      FLOATS("math.exp2", Unary, std::exp2(x)),
      FLOATS("math.expm1", Unary, std::expm1(x)),
      FLOATS("math.log", Unary, std::log(x)),
      FLOATS("math.log2", Unary, std::log2(x)),
      FLOATS("math.log10", Unary, std::log10(x)),
      FLOATS("math.log1p", Unary, std::log1p(x)),
      FLOATS("math.sqrt", Unary, std::sqrt(x)),
      FLOATS("math.rsqrt", Unary, 1 / std::sqrt(x)),
      FLOATS("math.cbrt", Unary, std::cbrt(x)),
      FLOATS("math.sin", Unary, std::sin(x)),
      FLOATS("math.cos", Unary, std::cos(x)),
      FLOATS("math.tan", Unary, std::tan(x)),
      FLOATS("math.asin", Unary, std::asin(x)),
      FLOATS("math.acos", Unary, std::acos(x)),
      FLOATS("math.atan", Unary, std::atan(x)),
      FLOATS("math.sinh", Unary, std::sinh(x)),
      FLOATS("math.cosh", Unary, std::cosh(x)),
      FLOATS("math.tanh", Unary, std::tanh(x)),
      FLOATS("math.asinh", Unary, std::asinh(x)),
      FLOATS("math.acosh", Unary, std::acosh(x)),
      FLOATS("math.atanh", Unary, std::atanh(x)),
      FLOATS("math.erf", Unary, std::erf(x)),
      FLOATS("math.erfc", Unary, std::erfc(x)),
      INTS("arith.extsi", Resize, a),
      INTS("arith.extui", Resize, u),
      INTS("arith.trunci", Resize, a),
      INTS("arith.cmpi eq", Comparison, a == b),
      INTS("arith.cmpi ne", Comparison, a != b),
      INTS("arith.cmpi slt", Comparison, a < b),
      INTS("arith.cmpi sle", Comparison, a <= b),
      INTS("arith.cmpi sgt", Comparison, a > b),
      INTS("arith.cmpi sge", Comparison, a >= b),
      INTS("arith.cmpi ult", Comparison, u < v),
      INTS("arith.cmpi ule", Comparison, u <= v),
      INTS("arith.cmpi ugt", Comparison, u > v),
      INTS("arith.cmpi uge", Comparison, u >= v),
      FLOATS("arith.cmpf oeq", Comparison, x == y),
      FLOATS("arith.cmpf ogt", Comparison, x > y),
      FLOATS("arith.cmpf oge", Comparison, x >= y),
      FLOATS("arith.cmpf olt", Comparison, x < y),
      FLOATS("arith.cmpf ole", Comparison, x <= y),
      FLOATS("arith.cmpf one", Comparison, x < y || x > y),
      FLOATS("arith.cmpf ord", Comparison, !std::isunordered(x, y)),
      FLOATS("arith.cmpf ueq", Comparison, !(x < y || x > y)),
      FLOATS("arith.cmpf ugt", Comparison, !(x <= y)),
      FLOATS("arith.cmpf uge", Comparison, !(x < y)),
      FLOATS("arith.cmpf ult", Comparison, !(x >= y)),
      FLOATS("arith.cmpf ule", Comparison, !(x > y)),
      FLOATS("arith.cmpf une", Comparison, x != y),
      FLOATS("arith.cmpf uno", Comparison, std::isunordered(x, y)),
      {"arith.extf", {Resize, true, convertFloats}},
      {"arith.truncf", {Resize, true, convertFloats}},
      {"arith.sitofp", {Conversion, false, convertSigned}},
      {"arith.uitofp", {Conversion, false, convertUnsigned}},
      {"arith.fptosi", {Conversion, true, convertToIntegers<toSigned>}},
      {"arith.fptoui", {Conversion, true, convertToIntegers<toUnsigned>}},
      {"arith.bitcast", {Bitcast, std::nullopt, bitcastLanes}},
      {"arith.select", {Select, std::nullopt, selectLanes}}};
  return definitions;
}

#undef INTS
#undef FLOATS

static bool fits(Signature signature, ArrayRef<LaneType> operands,
                 LaneType result) {
  const LaneType truth = ScalarType::I1, from = operands.back();
  bool isUnary = operands.size() == 1;
  switch (signature) {
  case Signature::Unary:
    return isUnary && from == result;
  case Signature::Binary:
    return operands == ArrayRef{result, result};
  case Signature::Comparison:
    return operands == ArrayRef{from, from} && result == truth;
  case Signature::Resize:
    return isUnary && !from.real == !result.real;
  case Signature::Conversion:
    return isUnary && !from.real != !result.real;
  case Signature::Bitcast:
    return isUnary && from.width == result.width;
  case Signature::Select:
    return operands == ArrayRef{truth, result, result};
  }
  llvm_unreachable("unknown signature");
}

bool ScalarOperation::isKnown(StringRef name) {
  return getDefinitions().contains(name);
}

std::optional<ScalarOperation> ScalarOperation::get(StringRef name,
                                                    ArrayRef<LaneType> operands,
                                                    LaneType result) {
  auto found = getDefinitions().find(name);
  if (found == getDefinitions().end() || operands.empty())
    return std::nullopt;
  const Definition &definition = found->second;
  if (!fits(definition.signature, operands, result) ||
      definition.takesFloats == !operands.back().real)
    return std::nullopt;
  return ScalarOperation(definition, operands.back(), result);
}

static bool overflowsHalf(const Step &step) {
  constexpr float kOverflowOfF16 = 0x1.FFEp15;
  auto isMask = [&](int lane) {
    bool found = false;
    if (step.from.real)
      withReals(step.from, [&](auto reals) {
        for (const ScalarLanes *operand : step.operands)
          found |= (operand->*reals)[lane] <= -kLargestF16;
      });
    return found;
  };
  for (int lane = 0; lane < step.count; ++lane)
    if (float value = step.result.floats[lane];
        std::fabs(value) >= kOverflowOfF16 && std::isfinite(value) &&
        (value > 0 || !isMask(lane)))
      return true;
  return false;
}

static void narrow(ScalarType type, MutableArrayRef<float> values) {
  // The card's FP8 is encoded with saturation, but arithmetic overflows to NaN.
  constexpr float kOverflowOfF8 = 248;
  if (type == ScalarType::F8)
    for (float &value : values)
      value = std::fabs(value) < kOverflowOfF8 ? value : NAN;
  roundFloats(type, values);
}

bool ScalarOperation::run(ArrayRef<const ScalarLanes *> operands,
                          ScalarLanes &result, int count) const {
  Step step{operands, result, count, from, to};
  definition->compute(step);
  bool overflows = to.real == ScalarType::F16 && overflowsHalf(step);
  if (isHeldAsF32(to))
    narrow(*to.real, {result.floats, size_t(count)});
  if (!to.real)
    for (int64_t &lane : MutableArrayRef(result.ints, count))
      lane = llvm::SignExtend64(lane, to.width);
  return overflows;
}
