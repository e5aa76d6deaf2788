//===- Numbers.cpp - The tile's float formats, one at a time --------------===//

#include "Numbers.h"

using namespace tile;
using namespace tile::processor;
namespace csr = ipu::csr;

void processor::raiseEvent(Context &context, uint32_t event) {
  context.fpStatus |= event;
  if (context.fpControl & event)
    fail("float", event == csr::kInvalid    ? "invalid operation"
                  : event == csr::kOverflow ? "overflow"
                                            : "division by zero");
}

Single::Bits Single::roundExtreme(Context &context, double value) {
  constexpr double kSmallest = std::numeric_limits<float>::min();
  double size = std::fabs(value);
  if (size < kSmallest) {
    // As if the exponent went on, and subnormal results were then dropped.
    bool roundsUp = size >= kSmallest * (1 - 0x1p-25);
    return encode(std::copysign(roundsUp ? kSmallest : 0, value));
  }
  Bits bits = encode(value);
  if (std::isnan(value))
    raiseEvent(context, csr::kInvalid);
  else if (std::isinf(decode(bits)) && !std::isinf(value))
    raiseEvent(context, csr::kOverflow);
  return bits;
}

static void countIfStochastic(Context &context) {
  if (context.fpControl & csr::kStochasticRounding)
    ++context.tile->counters.stochastic;
}

Half::Bits Half::round(Context &context, double value) {
  countIfStochastic(context);
  return roundToNearest(context, value);
}

Half::Bits Half::roundToNearest(Context &context, double value) {
  Bits bits = encode(value);
  if ((bits & kExponent) != kExponent)
    return bits;
  raiseEvent(context, std::isnan(value) ? csr::kInvalid : csr::kOverflow);
  if (std::isnan(value) || context.fpControl & csr::kOverflowToNan)
    return kQuietNan;
  // The largest finite value comes just before the infinity.
  return bits - 1;
}

namespace {
struct QuarterShape {
  int mantissaBits, bias;
};
} // namespace

static QuarterShape getShape(bool isF143) {
  return isF143 ? QuarterShape{3, 8} : QuarterShape{2, 16};
}

double Quarter::decode(Bits bits, bool isF143) {
  if (bits == kQuietNan)
    return kNan;
  auto [mantissaBits, bias] = getShape(isF143);
  int code = bits & kLargest;
  int exponent = std::max(code >> mantissaBits, 1);
  int significand = code - ((exponent - 1) << mantissaBits);
  double size = std::ldexp(significand, exponent - bias - mantissaBits);
  return bits & kSign ? -size : size;
}

Quarter::Bits Quarter::round(Context &context, double value) {
  countIfStochastic(context);
  if (std::isnan(value)) {
    raiseEvent(context, csr::kInvalid);
    return kQuietNan;
  }
  auto [mantissaBits, bias] = getShape(context.fpFormats & csr::kRegistersF143);
  double size = std::fabs(value) * getScale(context);
  int exponent = size == 0 ? 1 : std::max(std::ilogb(size) + bias, 1);
  int code = ((exponent - 1) << mantissaBits) +
             std::lrint(std::ldexp(size, mantissaBits + bias - exponent));
  if (code > kLargest) {
    ++context.tile->counters.saturated;
    raiseEvent(context, csr::kOverflow);
    if (context.fpControl & csr::kOverflowToNan)
      return kQuietNan;
    code = kLargest;
  }
  return code != 0 && value < 0 ? code | kSign : code;
}
