//===- FloatFormatsTest.cpp - Narrow floats, against their definitions ----===//

#include "tile/Target/Layout/FloatFormats.h"

#include "Properties/Generators.h"

#include "llvm/ADT/STLExtras.h"

#include <cfloat>
#include <cmath>

using namespace tile;
using namespace tile::test;

namespace {
struct Format {
  ScalarType type;
  int fractionBits;
  /// Of a normal number.
  int leastExponent;
  double largest;
  /// What a larger magnitude becomes.
  double overflow;

  /// To nearest, and of two to the even one.
  double round(double value) const {
    if (std::isfinite(value) && value != 0) {
      int place = std::max(std::ilogb(value), leastExponent) - fractionBits;
      value = std::ldexp(std::nearbyint(std::ldexp(value, -place)), place);
    }
    return std::fabs(value) > largest ? std::copysign(overflow, value) : value;
  }

  /// Of a code without a sign.
  double getValue(int code) const {
    int one = 1 << fractionBits, exponent = code / one;
    return std::ldexp(code % one + (exponent ? one : 0),
                      leastExponent + std::max(exponent - 1, 0) - fractionBits);
  }
};

void showValue(const Format &format, std::ostream &os) {
  os << stringifyScalarType(format.type).str();
}
} // namespace

constexpr std::array<Format, 7> kFormats = {
    {{ScalarType::F8, 3, -7, 240, 240},
     {ScalarType::F16, 10, -14, 65504, INFINITY},
     {ScalarType::BF16, 7, -126, 0x1.FEp127, INFINITY},
     {ScalarType::F8E4M3FN, 3, -6, 448, NAN},
     {ScalarType::F8E4M3B11FNUZ, 3, -10, 30, NAN},
     {ScalarType::F8E5M2, 2, -14, 57344, INFINITY},
     {ScalarType::F8E5M2FNUZ, 2, -15, 57344, NAN}}};

/// A number of the format, or a tie between two, or `nudge` of itself off
/// either. It may lie beyond both ends of the range.
static double pickNear(const Format &format, double nudge) {
  if (pickRarely(30))
    return pickOne<double>({INFINITY, -INFINITY, NAN, format.largest});
  double value = std::ldexp(
      pick(0, (4 << format.fractionBits) - 1),
      pick(format.leastExponent - 2, std::ilogb(format.largest) + 1) -
          format.fractionBits - 1);
  return value * (1 + nudge * pickOne({0, 1, -1})) * pickOne({1, -1});
}

static void assertSame(double actual, double expected) {
  if (!std::isnan(actual) || !std::isnan(expected))
    RC_ASSERT(actual == expected);
}

TEST(FloatFormats, EveryFiniteCodeHasItsValue) {
  for (const Format &format : kFormats) {
    int sign = 1 << (8 * getByteSize(format.type) - 1);
    for (int code = 1; format.getValue(code) <= format.largest; ++code)
      for (int bits : {code, code | sign}) {
        uint8_t bytes[] = {uint8_t(bits), uint8_t(bits >> 8)};
        float value = 0;
        decodeFloats(format.type, bytes, value);
        ASSERT_EQ(value, format.getValue(code) * (bits & sign ? -1 : 1))
            << stringifyScalarType(format.type).str() << " " << bits;
      }
  }
}

RC_GTEST_PROP(FloatFormats, ArraysRoundToNearestEven, ()) {
  Format format = *rc::gen::elementOf(kFormats);
  bool isScaled = format.type == ScalarType::F8;
  int scale = isScaled ? pick(0, 31) * pickOne({1, -1}) : 0;
  std::vector<float> values = pickList(70, [=] {
    return float(std::ldexp(pickNear(format, FLT_EPSILON), scale));
  });
  // No alignment is needed.
  std::vector<uint8_t> bytes(1 + values.size() * getByteSize(format.type));
  int64_t saturated =
      encodeFloats(format.type, values, bytes.data() + 1, scale);
  std::vector<float> rounded(values.size());
  decodeFloats(format.type, bytes.data() + 1, rounded, scale);
  for (auto [value, result] : llvm::zip(values, rounded)) {
    double unscaled = std::ldexp(double{value}, -scale);
    assertSame(std::ldexp(double{result}, -scale), format.round(unscaled));
    saturated -= isScaled && std::fabs(unscaled) > format.largest;
  }
  RC_ASSERT(saturated == 0);
}

RC_GTEST_PROP(FloatFormats, DoublesAreRoundedOnce, ()) {
  Format format = *rc::gen::elementOf(kFormats);
  for (double value : pickList(10, [=] { return pickNear(format, 0x1p-40); }))
    assertSame(roundFloat(format.type, narrowFor(format.type, value)),
               format.round(value));
}
