//===- ScalarEvaluator.cpp - Runs scalar bodies while compiling -----------===//

#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"

#include "tile/Dialect/Mid/IR/MidAttributes.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

using Step = ScalarEvaluator::Step;
/// Sets some lanes of a step's result, without narrowing them to its type.
using Computation = void (*)(const Step &step, int count);

struct ScalarEvaluator::Step {
  Operation *op;
  Computation compute;
  SmallVector<Lanes *, 3> operands;
  Lanes *result;
};

static unsigned getWidth(Value value) {
  return value.getType().getIntOrFloatBitWidth();
}

/// The lanes of other types have 64 bits, which `ints` can copy.
static bool isHeldAsF32(Type type) { return type.isFloat() && !type.isF64(); }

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

/// Calls `visit` with the member of `Lanes` that holds the floats of `value`.
template <typename Visit>
static void withReals(Value value, Visit visit) {
  value.getType().isF64() ? visit(&Lanes::doubles) : visit(&Lanes::floats);
}

/// Sets the lanes of a float result, so that narrowing them rounds only once.
template <typename Get>
static void setReals(const Step &step, int count, Get get) {
  ScalarType type = *getScalarType(step.op->getResult(0).getType());
  for (int lane = 0; lane < count; ++lane) {
    auto number = get(lane);
    if (type == ScalarType::F64)
      step.result->doubles[lane] = number;
    else if (type == ScalarType::F32 || std::is_same_v<decltype(number), float>)
      step.result->floats[lane] = number;
    else
      step.result->floats[lane] = narrowFor(type, number);
  }
}

static void convertFloats(const Step &step, int count) {
  withReals(step.op->getOperand(0), [&](auto reals) {
    setReals(step, count,
             [&](int lane) { return (step.operands[0]->*reals)[lane]; });
  });
}

static void convertToFloats(const Step &step, int count) {
  const int64_t *ints = step.operands[0]->ints;
  uint64_t mask = llvm::maxUIntN(getWidth(step.op->getOperand(0)));
  if (isa<arith::SIToFPOp>(step.op))
    setReals(step, count, [&](int lane) { return ints[lane]; });
  else
    setReals(step, count, [&](int lane) { return ints[lane] & mask; });
}

static void convertToIntegers(const Step &step, int count) {
  bool isSigned = isa<arith::FPToSIOp>(step.op);
  Type type = step.op->getOperand(0).getType();
  int width = getWidth(step.op->getResult(0));
  for (int lane = 0; lane < count; ++lane) {
    double x = step.operands[0]->getReal(type, lane);
    step.result->ints[lane] =
        isSigned ? toSigned(x, width) : toUnsigned(x, width);
  }
}

static void compareIntegers(const Step &step, int count) {
  arith::CmpIPredicate predicate = cast<arith::CmpIOp>(step.op).getPredicate();
  for (int lane = 0; lane < count; ++lane)
    step.result->ints[lane] = arith::applyCmpPredicate(
        predicate, APInt(64, step.operands[0]->ints[lane]),
        APInt(64, step.operands[1]->ints[lane]));
}

static void compareFloats(const Step &step, int count) {
  auto holdsAgainstZero = [&](float x) {
    return arith::applyCmpPredicate(cast<arith::CmpFOp>(step.op).getPredicate(),
                                    APFloat(x), APFloat(0.0F));
  };
  bool less = holdsAgainstZero(-1), equal = holdsAgainstZero(0),
       greater = holdsAgainstZero(1), unordered = holdsAgainstZero(NAN);
  withReals(step.op->getOperand(0), [&](auto reals) {
    for (int lane = 0; lane < count; ++lane) {
      auto x = (step.operands[0]->*reals)[lane],
           y = (step.operands[1]->*reals)[lane];
      step.result->ints[lane] = (less && x < y) || (equal && x == y) ||
                                (greater && x > y) ||
                                (unordered && std::isunordered(x, y));
    }
  });
}

static void selectLanes(const Step &step, int count) {
  bool floats = isHeldAsF32(step.op->getResult(0).getType());
  for (int lane = 0; lane < count; ++lane) {
    const Lanes *chosen = step.operands[step.operands[0]->ints[lane] ? 1 : 2];
    if (floats)
      step.result->floats[lane] = chosen->floats[lane];
    else
      step.result->ints[lane] = chosen->ints[lane];
  }
}

static void bitcastLanes(const Step &step, int count) {
  ScalarType from = *getScalarType(step.op->getOperand(0).getType());
  ScalarType to = *getScalarType(step.op->getResult(0).getType());
  bool encodes = isHeldAsF32(step.op->getOperand(0).getType());
  bool decodes = isHeldAsF32(step.op->getResult(0).getType());
  for (int lane = 0; lane < count; ++lane) {
    int64_t bits = encodes ? 0 : step.operands[0]->ints[lane];
    auto *bytes = reinterpret_cast<uint8_t *>(&bits);
    if (encodes)
      encodeFloats(from, step.operands[0]->floats[lane], bytes);
    if (decodes)
      decodeFloats(to, bytes, step.result->floats[lane]);
    else
      step.result->ints[lane] = bits;
  }
}

/// Null for a constant, and for an op that a body may not hold.
static Computation getComputation(Operation *op) {
  // An expression sees the operands as signed a and b, unsigned u and v, or
  // floats x and y.
#define INTS(Op, expression)                                                   \
  if (isa<Op>(op))                                                             \
  return [](const Step &step, int count) {                                     \
    const Lanes &first = *step.operands.front(),                               \
                &last = *step.operands.back();                                 \
    uint64_t width = getWidth(step.op->getOperand(0)),                         \
             mask = llvm::maxUIntN(width);                                     \
    for (int lane = 0; lane < count; ++lane) {                                 \
      [[maybe_unused]] int64_t a = first.ints[lane], b = last.ints[lane];      \
      [[maybe_unused]] uint64_t u = a & mask, v = b & mask;                    \
      step.result->ints[lane] = (expression);                                  \
    }                                                                          \
  }
#define FLOATS(Op, expression)                                                 \
  if (isa<Op>(op))                                                             \
  return [](const Step &step, int count) {                                     \
    withReals(step.op->getResult(0), [&](auto reals) {                         \
      const auto &first = step.operands.front()->*reals,                       \
                 &last = step.operands.back()->*reals;                         \
      for (int lane = 0; lane < count; ++lane) {                               \
        [[maybe_unused]] auto x = first[lane], y = last[lane];                 \
        (step.result->*reals)[lane] = (expression);                            \
      }                                                                        \
    });                                                                        \
  }
  INTS(arith::AddIOp, u + v);
  INTS(arith::SubIOp, u - v);
  INTS(arith::MulIOp, u * v);
  INTS(arith::AndIOp, u & v);
  INTS(arith::OrIOp, u | v);
  INTS(arith::XOrIOp, u ^ v);
  INTS(arith::ShLIOp, v < width ? u << v : 0);
  INTS(arith::ShRSIOp, a >> std::min(v, width - 1));
  INTS(arith::ShRUIOp, v < width ? u >> v : 0);
  INTS(arith::MinSIOp, std::min(a, b));
  INTS(arith::MaxSIOp, std::max(a, b));
  INTS(arith::MinUIOp, std::min(u, v));
  INTS(arith::MaxUIOp, std::max(u, v));
  INTS(arith::DivSIOp, divide(a, b).first);
  INTS(arith::DivUIOp, v != 0 ? u / v : 0);
  INTS(arith::CeilDivSIOp, divideTowards(a, b, 1));
  INTS(arith::CeilDivUIOp, v != 0 ? u / v + (u % v != 0) : 0);
  INTS(arith::FloorDivSIOp, divideTowards(a, b, -1));
  INTS(arith::RemSIOp, divide(a, b).second);
  INTS(arith::RemUIOp, v != 0 ? u % v : 0);
  INTS(math::IPowIOp, power(a, b));
  INTS(math::AbsIOp, a < 0 ? -u : u);
  INTS(math::CountLeadingZerosOp, width - std::bit_width(u));
  INTS(math::CountTrailingZerosOp, u != 0 ? std::countr_zero(u) : width);
  INTS(math::CtPopOp, std::popcount(u));
  FLOATS(arith::AddFOp, x + y);
  FLOATS(arith::SubFOp, x - y);
  FLOATS(arith::MulFOp, x * y);
  FLOATS(arith::MinimumFOp, minimum(x, y));
  FLOATS(arith::MaximumFOp, -minimum(-x, -y));
  FLOATS(arith::MinNumFOp, std::fmin(x, y));
  FLOATS(arith::MaxNumFOp, std::fmax(x, y));
  FLOATS(math::CopySignOp, std::copysign(x, y));
  FLOATS(arith::DivFOp, x / y);
  FLOATS(arith::RemFOp, std::fmod(x, y));
  FLOATS(math::PowFOp, std::pow(x, y));
  FLOATS(math::Atan2Op, std::atan2(x, y));
  FLOATS(arith::NegFOp, -x);
  FLOATS(math::AbsFOp, std::fabs(x));
  FLOATS(math::FloorOp, std::floor(x));
  FLOATS(math::CeilOp, std::ceil(x));
  FLOATS(math::RoundOp, std::round(x));
  FLOATS(math::RoundEvenOp, std::nearbyint(x));
  FLOATS(math::TruncOp, std::trunc(x));
  FLOATS(math::ExpOp, std::exp(x));
  FLOATS(math::Exp2Op, std::exp2(x));
  FLOATS(math::ExpM1Op, std::expm1(x));
  FLOATS(math::LogOp, std::log(x));
  FLOATS(math::Log2Op, std::log2(x));
  FLOATS(math::Log10Op, std::log10(x));
  FLOATS(math::Log1pOp, std::log1p(x));
  FLOATS(math::SqrtOp, std::sqrt(x));
  FLOATS(math::RsqrtOp, 1 / std::sqrt(x));
  FLOATS(math::CbrtOp, std::cbrt(x));
  FLOATS(math::SinOp, std::sin(x));
  FLOATS(math::CosOp, std::cos(x));
  FLOATS(math::TanOp, std::tan(x));
  FLOATS(math::AsinOp, std::asin(x));
  FLOATS(math::AcosOp, std::acos(x));
  FLOATS(math::AtanOp, std::atan(x));
  FLOATS(math::SinhOp, std::sinh(x));
  FLOATS(math::CoshOp, std::cosh(x));
  FLOATS(math::TanhOp, std::tanh(x));
  FLOATS(math::AsinhOp, std::asinh(x));
  FLOATS(math::AcoshOp, std::acosh(x));
  FLOATS(math::AtanhOp, std::atanh(x));
  FLOATS(math::ErfOp, std::erf(x));
  FLOATS(math::ErfcOp, std::erfc(x));
  INTS(arith::ExtSIOp, a);
  INTS(arith::ExtUIOp, u);
  INTS(arith::TruncIOp, a);
#undef INTS
#undef FLOATS
  if (auto compare = dyn_cast<arith::CmpFOp>(op)) {
    using enum arith::CmpFPredicate;
    return llvm::is_contained({AlwaysFalse, AlwaysTrue}, compare.getPredicate())
               ? nullptr
               : compareFloats;
  }
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return convertFloats;
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return convertToFloats;
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return convertToIntegers;
  if (isa<arith::CmpIOp>(op))
    return compareIntegers;
  if (isa<arith::SelectOp>(op))
    return selectLanes;
  return isa<arith::BitcastOp>(op) ? bitcastLanes : nullptr;
}

bool mid::isScalarArithmetic(Operation *op) {
  return isa<arith::ConstantOp>(op) || getComputation(op);
}

void Lanes::fill(Attribute number) {
  auto real = dyn_cast<FloatAttr>(number);
  if (!real)
    llvm::fill(ints, cast<IntegerAttr>(number).getValue().getSExtValue());
  else if (isHeldAsF32(real.getType()))
    llvm::fill(floats, float(real.getValueAsDouble()));
  else
    llvm::fill(doubles, real.getValueAsDouble());
}

ScalarEvaluator::ScalarEvaluator(Block &block) {
  auto getLanes = [&](Value value) { return &(*this)[value]; };
  for (Operation &op : block) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      getLanes(constant)->fill(constant.getValue());
    else if (Computation compute = getComputation(&op))
      steps.push_back({&op, compute,
                       llvm::map_to_vector<3>(op.getOperands(), getLanes),
                       getLanes(op.getResult(0))});
  }
}

ScalarEvaluator::~ScalarEvaluator() = default;

Lanes &ScalarEvaluator::operator[](Value value) {
  Lanes *&known = lanes[value];
  if (!known)
    known = &storage.emplace_back();
  return *known;
}

static void narrow(ScalarType type, MutableArrayRef<float> values) {
  // The card's FP8 is encoded with saturation, but arithmetic overflows to NaN.
  constexpr float kOverflowOfF8 = 248;
  if (type == ScalarType::F8)
    for (float &value : values)
      value = std::fabs(value) < kOverflowOfF8 ? value : NAN;
  roundFloats(type, values);
}

void ScalarEvaluator::run(int count) {
  for (const Step &step : steps) {
    step.compute(step, count);
    Type type = step.op->getResult(0).getType();
    if (isHeldAsF32(type))
      narrow(*getScalarType(type), {step.result->floats, size_t(count)});
    if (auto integer = dyn_cast<IntegerType>(type))
      for (unsigned width = integer.getWidth();
           int64_t &lane : MutableArrayRef(step.result->ints, count))
        lane = llvm::SignExtend64(lane, width);
  }
}
