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
  for (int lane = 0; lane < count; ++lane) {
    float x = step.operands[0]->floats[lane],
          y = step.operands[1]->floats[lane];
    step.result->ints[lane] = (less && x < y) || (equal && x == y) ||
                              (greater && x > y) ||
                              (unordered && std::isunordered(x, y));
  }
}

static void selectLanes(const Step &step, int count) {
  bool floats = isa<FloatType>(step.op->getResult(0).getType());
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
  for (int lane = 0; lane < count; ++lane) {
    int64_t bits = isFloat(from) ? 0 : step.operands[0]->ints[lane];
    auto *bytes = reinterpret_cast<uint8_t *>(&bits);
    if (isFloat(from))
      encodeFloats(from, step.operands[0]->floats[lane], bytes);
    if (isFloat(to))
      decodeFloats(to, bytes, step.result->floats[lane]);
    else
      step.result->ints[lane] = bits;
  }
}

/// Null for a constant, and for an op that a body may not hold.
static Computation getComputation(Operation *op) {
  // An expression sees the operands as signed a and b, unsigned u and v, or
  // floats x and y.
#define INTS(Op, field, expression)                                            \
  if (isa<Op>(op))                                                             \
  return [](const Step &step, int count) {                                     \
    const Lanes &first = *step.operands.front(),                               \
                &last = *step.operands.back();                                 \
    uint64_t width = getWidth(step.op->getOperand(0)),                         \
             mask = llvm::maxUIntN(width);                                     \
    for (int lane = 0; lane < count; ++lane) {                                 \
      [[maybe_unused]] int64_t a = first.ints[lane], b = last.ints[lane];      \
      [[maybe_unused]] uint64_t u = a & mask, v = b & mask;                    \
      step.result->field[lane] = (expression);                                 \
    }                                                                          \
  }
#define FLOATS(Op, field, expression)                                          \
  if (isa<Op>(op))                                                             \
  return [](const Step &step, int count) {                                     \
    const Lanes &first = *step.operands.front(),                               \
                &last = *step.operands.back();                                 \
    for (int lane = 0; lane < count; ++lane) {                                 \
      [[maybe_unused]] float x = first.floats[lane], y = last.floats[lane];    \
      step.result->field[lane] = (expression);                                 \
    }                                                                          \
  }
  INTS(arith::AddIOp, ints, u + v);
  INTS(arith::SubIOp, ints, u - v);
  INTS(arith::MulIOp, ints, u * v);
  INTS(arith::AndIOp, ints, u & v);
  INTS(arith::OrIOp, ints, u | v);
  INTS(arith::XOrIOp, ints, u ^ v);
  INTS(arith::ShLIOp, ints, v < width ? u << v : 0);
  INTS(arith::ShRSIOp, ints, a >> std::min(v, width - 1));
  INTS(arith::ShRUIOp, ints, v < width ? u >> v : 0);
  INTS(arith::MinSIOp, ints, std::min(a, b));
  INTS(arith::MaxSIOp, ints, std::max(a, b));
  INTS(arith::MinUIOp, ints, std::min(u, v));
  INTS(arith::MaxUIOp, ints, std::max(u, v));
  INTS(arith::DivSIOp, ints, divide(a, b).first);
  INTS(arith::DivUIOp, ints, v != 0 ? u / v : 0);
  INTS(arith::CeilDivSIOp, ints, divideTowards(a, b, 1));
  INTS(arith::CeilDivUIOp, ints, v != 0 ? u / v + (u % v != 0) : 0);
  INTS(arith::FloorDivSIOp, ints, divideTowards(a, b, -1));
  INTS(arith::RemSIOp, ints, divide(a, b).second);
  INTS(arith::RemUIOp, ints, v != 0 ? u % v : 0);
  INTS(math::IPowIOp, ints, power(a, b));
  INTS(math::AbsIOp, ints, a < 0 ? -u : u);
  INTS(math::CountLeadingZerosOp, ints, width - std::bit_width(u));
  INTS(math::CountTrailingZerosOp, ints, u != 0 ? std::countr_zero(u) : width);
  INTS(math::CtPopOp, ints, std::popcount(u));
  FLOATS(arith::AddFOp, floats, x + y);
  FLOATS(arith::SubFOp, floats, x - y);
  FLOATS(arith::MulFOp, floats, x * y);
  FLOATS(arith::MinimumFOp, floats, minimum(x, y));
  FLOATS(arith::MaximumFOp, floats, -minimum(-x, -y));
  FLOATS(arith::MinNumFOp, floats, std::fmin(x, y));
  FLOATS(arith::MaxNumFOp, floats, std::fmax(x, y));
  FLOATS(math::CopySignOp, floats, std::copysign(x, y));
  FLOATS(arith::DivFOp, floats, x / y);
  FLOATS(arith::RemFOp, floats, std::fmod(x, y));
  FLOATS(math::PowFOp, floats, std::pow(x, y));
  FLOATS(math::Atan2Op, floats, std::atan2(x, y));
  FLOATS(arith::NegFOp, floats, -x);
  FLOATS(math::AbsFOp, floats, std::fabs(x));
  FLOATS(math::FloorOp, floats, std::floor(x));
  FLOATS(math::CeilOp, floats, std::ceil(x));
  FLOATS(math::RoundOp, floats, std::round(x));
  FLOATS(math::RoundEvenOp, floats, std::nearbyint(x));
  FLOATS(math::TruncOp, floats, std::trunc(x));
  FLOATS(math::ExpOp, floats, std::exp(x));
  FLOATS(math::Exp2Op, floats, std::exp2(x));
  FLOATS(math::ExpM1Op, floats, std::expm1(x));
  FLOATS(math::LogOp, floats, std::log(x));
  FLOATS(math::Log2Op, floats, std::log2(x));
  FLOATS(math::Log10Op, floats, std::log10(x));
  FLOATS(math::Log1pOp, floats, std::log1p(x));
  FLOATS(math::SqrtOp, floats, std::sqrt(x));
  FLOATS(math::RsqrtOp, floats, 1 / std::sqrt(x));
  FLOATS(math::CbrtOp, floats, std::cbrt(x));
  FLOATS(math::SinOp, floats, std::sin(x));
  FLOATS(math::CosOp, floats, std::cos(x));
  FLOATS(math::TanOp, floats, std::tan(x));
  FLOATS(math::AsinOp, floats, std::asin(x));
  FLOATS(math::AcosOp, floats, std::acos(x));
  FLOATS(math::AtanOp, floats, std::atan(x));
  FLOATS(math::SinhOp, floats, std::sinh(x));
  FLOATS(math::CoshOp, floats, std::cosh(x));
  FLOATS(math::TanhOp, floats, std::tanh(x));
  FLOATS(math::AsinhOp, floats, std::asinh(x));
  FLOATS(math::AcoshOp, floats, std::acosh(x));
  FLOATS(math::AtanhOp, floats, std::atanh(x));
  FLOATS(math::ErfOp, floats, std::erf(x));
  FLOATS(math::ErfcOp, floats, std::erfc(x));
  INTS(arith::ExtSIOp, ints, a);
  INTS(arith::ExtUIOp, ints, u);
  INTS(arith::TruncIOp, ints, a);
  FLOATS(arith::ExtFOp, floats, x);
  FLOATS(arith::TruncFOp, floats, x);
  INTS(arith::SIToFPOp, floats, a);
  INTS(arith::UIToFPOp, floats, u);
  FLOATS(arith::FPToSIOp, ints, toSigned(x, getWidth(step.op->getResult(0))));
  FLOATS(arith::FPToUIOp, ints, toUnsigned(x, getWidth(step.op->getResult(0))));
#undef INTS
#undef FLOATS
  if (auto compare = dyn_cast<arith::CmpFOp>(op)) {
    using enum arith::CmpFPredicate;
    return llvm::is_contained({AlwaysFalse, AlwaysTrue}, compare.getPredicate())
               ? nullptr
               : compareFloats;
  }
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
  if (auto real = dyn_cast<FloatAttr>(number))
    llvm::fill(floats, float(real.getValueAsDouble()));
  else
    llvm::fill(ints, cast<IntegerAttr>(number).getValue().getSExtValue());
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

void ScalarEvaluator::run(int count) {
  for (const Step &step : steps) {
    step.compute(step, count);
    Type type = step.op->getResult(0).getType();
    if (type.isF16())
      roundFloats(ScalarType::F16, {step.result->floats, size_t(count)});
    if (auto integer = dyn_cast<IntegerType>(type))
      for (unsigned width = integer.getWidth();
           int64_t &lane : MutableArrayRef(step.result->ints, count))
        lane = llvm::SignExtend64(lane, width);
  }
}
