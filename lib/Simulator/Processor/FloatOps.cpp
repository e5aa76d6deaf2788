//===- FloatOps.cpp - Lane-wise arithmetic and conversions ----------------===//

#include "Numbers.h"

#include <charconv>

using namespace tile;
using namespace tile::processor;

//===----------------------------------------------------------------------===//
// One lane
//===----------------------------------------------------------------------===//

static double addMagnitudes(double x, double y) {
  return std::fabs(x) + std::fabs(y);
}

/// Passes over one NaN, and puts +0 above -0.
static double larger(double x, double y) {
  if (std::isnan(x) || x < y || (x == y && std::signbit(x)))
    return y;
  return x;
}

static double smaller(double x, double y) { return -larger(-x, -y); }

static double largerMagnitude(double x, double y) {
  return larger(std::fabs(x), std::fabs(y));
}

static double divide(Context &context, double x, double y) {
  if (y == 0 && x != 0 && std::isfinite(x))
    raiseEvent(context, ipu::csr::kDivisionByZero);
  return x / y;
}

/// Keeps a double finite, so that the narrower result overflows.
static double limitExponent(double x) {
  constexpr double kBeyondSingle = 200;
  return std::isfinite(x) ? std::min(x, kBeyondSingle) : x;
}

static double exponential(Context &, double x) {
  return std::exp(limitExponent(x));
}

static double powerOfTwo(Context &, double x) {
  return std::pow(2.0, limitExponent(x));
}

static double naturalLogarithm(Context &context, double x) {
  return x == 0 ? divide(context, -1, 0) : std::log(x);
}

static double binaryLogarithm(Context &context, double x) {
  return x == 0 ? divide(context, -1, 0) : std::log2(x);
}

static double hyperbolicTangent(Context &, double x) { return std::tanh(x); }

static double logistic(Context &context, double x) {
  return 1 / (1 + exponential(context, -x));
}

static double squareRoot(Context &, double x) { return std::sqrt(x); }

static double reciprocal(Context &context, double x) {
  return divide(context, 1, x);
}

static double reciprocalRoot(Context &context, double x) {
  return divide(context, 1, std::sqrt(x));
}

static double unchanged(Context &, double x) { return x; }

static double scaled(Context &context, double x) {
  return x * getScale(context);
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

namespace {

template <typename Format, int Count>
struct Vector {
  using Bits = typename Format::Bits;

  template <auto Function, typename Result = Format>
  static void unary(Context &context, const Operation &op) {
    auto x = readLanes<Format, Count>(context, op, 0);
    writeLanes<Result>(context, op, tabulate<Count>([&](int i) {
                         return Function(context, x[i]);
                       }));
  }

  template <auto Function>
  static void binary(Context &context, const Operation &op) {
    auto x = readLanes<Format, Count>(context, op, 0);
    auto y = readLanes<Format, Count>(context, op, 1);
    writeLanes<Format>(context, op, tabulate<Count>([&](int i) {
                         return Function(x[i], y[i]);
                       }));
  }

  /// Compares or selects, and so raises no event.
  template <auto Function>
  static void quiet(Context &context, const Operation &op) {
    auto x = readPacked<Format, Count>(context, op, 0);
    auto y = readPacked<Format, Count>(context, op, 1);
    op.write(context, tabulate<Count>([&](int i) -> Bits {
               auto result =
                   Function(Format::decode(x[i]), Format::decode(y[i]));
               if constexpr (std::is_same_v<decltype(result), bool>)
                 return result ? -1 : 0;
               else
                 return Format::encode(result);
             }));
  }

  static void clamp(Context &context, const Operation &op) {
    auto x = readPacked<Format, Count>(context, op, 0);
    auto limits = readPacked<Format, 2>(context, op, 1);
    double low = Format::decode(limits[0]), high = Format::decode(limits[1]);
    op.write(context, tabulate<Count>([&](int i) {
               double value = Format::decode(x[i]);
               return Format::encode(std::isnan(value)
                                         ? value
                                         : smaller(larger(value, low), high));
             }));
  }

  static void addNeighbours(Context &context, const Operation &op) {
    auto x = readLanes<Format, Count>(context, op, 0);
    writeLanes<Single>(context, op, tabulate<Count / 2>([&](int i) {
                         return x[2 * i] + x[2 * i + 1];
                       }));
  }

  static void largerNeighbours(Context &context, const Operation &op) {
    auto x = readPacked<Format, Count>(context, op, 0);
    op.write(context, tabulate<2>([&](int i) {
               int first = 2 * i % Count;
               return Format::encode(larger(Format::decode(x[first]),
                                            Format::decode(x[first + 1])));
             }));
  }
};

} // namespace

static void divideSingles(Context &context, const Operation &op) {
  double quotient = divide(context, Single::decode(op.get(context, 0)),
                           Single::decode(op.get(context, 1)));
  op.write(context, Single::round(context, quotient));
}

static double roundToWhole(double x, uint32_t mode) {
  if (mode > static_cast<uint32_t>(ipu::Rounding::NearestAway))
    fail("operand", "rounding mode {0}", mode);
  switch (static_cast<ipu::Rounding>(mode)) {
  case ipu::Rounding::NearestEven:
    return std::rint(x);
  case ipu::Rounding::Up:
    return std::ceil(x);
  case ipu::Rounding::Down:
    return std::floor(x);
  case ipu::Rounding::ToZero:
    return std::trunc(x);
  case ipu::Rounding::NearestAway:
    return std::round(x);
  }
  llvm_unreachable("the mode was checked");
}

static void roundSingle(Context &context, const Operation &op) {
  double whole =
      roundToWhole(Single::decode(op.get(context, 0)), op.get(context, 1));
  op.write(context, Single::round(context, whole));
}

template <typename Integer>
static void fromInteger(Context &context, const Operation &op) {
  op.write(context, Single::round(context, op.read<Integer>(context, 0)));
}

/// The fewest digits that tell `x` from other doubles.
static std::string describe(double x) {
  if (std::isnan(x))
    return "nan";
  bool isShort = std::fabs(x) < 1e16;
  char digits[32];
  std::string text(digits,
                   std::to_chars(digits, std::end(digits), x,
                                 isShort ? std::chars_format::fixed
                                         : std::chars_format::scientific)
                       .ptr);
  return isShort && x == std::trunc(x) ? text + ".0" : text;
}

template <typename Integer>
static void toInteger(Context &context, const Operation &op) {
  using Limits = std::numeric_limits<Integer>;
  double x = Single::decode(op.get(context, 0)), whole = std::rint(x);
  if (!(whole >= Limits::min() && whole <= Limits::max()))
    fail("operand", "{0} does not fit the integer type", describe(x));
  op.write(context, static_cast<Integer>(whole));
}

/// Decoding FP8 is exact unless it leaves the range, so it is never stochastic.
template <int Count>
static void fromQuarters(Context &context, const Operation &op) {
  auto x = readLanes<Quarter, Count>(context, op, 0);
  op.write(context, tabulate<Count>([&](int i) {
             return Half::roundToNearest(context, scaled(context, x[i]));
           }));
}

Handler processor::getFloatHandler(ipu::Opcode opcode) {
  using enum ipu::Opcode;
  using F32 = Vector<Single, 1>;
  using F32v2 = Vector<Single, 2>;
  using F16v2 = Vector<Half, 2>;
  using F16v4 = Vector<Half, 4>;

#define EVERY_TYPE(SUFFIX, HANDLER)                                            \
  case F32##SUFFIX:                                                            \
    return F32::HANDLER;                                                       \
  case F32v2##SUFFIX:                                                          \
    return F32v2::HANDLER;                                                     \
  case F16v2##SUFFIX:                                                          \
    return F16v2::HANDLER;                                                     \
  case F16v4##SUFFIX:                                                          \
    return F16v4::HANDLER
#define ONE_REGISTER(SUFFIX, FUNCTION)                                         \
  case F32##SUFFIX:                                                            \
    return F32::unary<FUNCTION>;                                               \
  case F16v2##SUFFIX:                                                          \
    return F16v2::unary<FUNCTION>

  switch (opcode) {
    // clang-format off
  EVERY_TYPE(add, binary<std::plus{}>);
  EVERY_TYPE(sub, binary<std::minus{}>);
  EVERY_TYPE(mul, binary<std::multiplies{}>);
  EVERY_TYPE(absadd, binary<addMagnitudes>);
  EVERY_TYPE(max, quiet<larger>);
  EVERY_TYPE(min, quiet<smaller>);
  EVERY_TYPE(absmax, quiet<largerMagnitude>);
  EVERY_TYPE(cmpeq, quiet<std::equal_to{}>);
  EVERY_TYPE(cmpne, quiet<std::not_equal_to{}>);
  EVERY_TYPE(cmpge, quiet<std::greater_equal{}>);
  EVERY_TYPE(cmpgt, quiet<std::greater{}>);
  EVERY_TYPE(cmple, quiet<std::less_equal{}>);
  EVERY_TYPE(cmplt, quiet<std::less{}>);
  EVERY_TYPE(clamp, clamp);
  ONE_REGISTER(exp, exponential);
  ONE_REGISTER(exp2, powerOfTwo);
  ONE_REGISTER(ln, naturalLogarithm);
  ONE_REGISTER(log2, binaryLogarithm);
  ONE_REGISTER(tanh, hyperbolicTangent);
  ONE_REGISTER(sigm, logistic);
  case F32sqrt:     return F32::unary<squareRoot>;
  case F32oox:      return F32::unary<reciprocal>;
  case F32oorx:     return F32::unary<reciprocalRoot>;
  case F32div:      return divideSingles;
  case F32int:      return roundSingle;
  case F16v2sum:    return F16v2::addNeighbours;
  case F16v4sum:    return F16v4::addNeighbours;
  case F16v2maxc:   return F16v2::largerNeighbours;
  case F16v4maxc:   return F16v4::largerNeighbours;

  case F32fromi32:  return fromInteger<int32_t>;
  case F32fromui32: return fromInteger<uint32_t>;
  case F32toi32:    return toInteger<int32_t>;
  case F32toui32:   return toInteger<uint32_t>;
  case F16tof32:    return Vector<Half, 1>::unary<unchanged, Single>;
  case F16v2tof32:  return F16v2::unary<unchanged, Single>;
  case F32tof16:    return F32::unary<unchanged, Half>;
  case F32v2tof16:  return F32v2::unary<unchanged, Half>;
  case F32v4tof16:  return Vector<Single, 4>::unary<unchanged, Half>;
  case F16v2tof8:   return F16v2::unary<unchanged, Quarter>;
  case F16v8tof8:   return Vector<Half, 8>::unary<unchanged, Quarter>;
  case F8v2tof16:   return fromQuarters<2>;
  case F8v4tof16:   return fromQuarters<4>;
  default:          return nullptr;
    // clang-format on
  }
#undef EVERY_TYPE
#undef ONE_REGISTER
}
