//===- Numbers.h - The tile's float formats, one at a time ------*- C++ -*-===//
//
// The plain handlers compute in doubles. Each format reads a lane as a double,
// and rounds one back with the events that this raises.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_NUMBERS_H
#define TILE_LIB_SIMULATOR_PROCESSOR_NUMBERS_H

#include "Operation.h"

#include <cmath>
#include <limits>

namespace tile::processor {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Records an event of ipu::csr::kAllEvents, and fails if it is fatal.
void raiseEvent(Context &context, uint32_t event);

struct Single {
  using Bits = uint32_t;
  static constexpr Bits kSign = 0x80000000, kExponent = 0x7F800000;
  static constexpr Bits kQuietNan = 0x7FC00000;

  /// For comparing and selecting. Subnormals are zero.
  static double decode(Bits bits) {
    return std::bit_cast<float>(bits & kExponent ? bits : bits & kSign);
  }
  /// The inverse.
  static Bits encode(double value) {
    return std::isnan(value) ? kQuietNan
                             : std::bit_cast<Bits>(static_cast<float>(value));
  }
  /// For arithmetic.
  static double read(const Context &, Bits bits) { return decode(bits); }

  static Bits round(Context &context, double value) {
    using Limits = std::numeric_limits<float>;
    double size = std::fabs(value);
    if (size <= Limits::max() && (size >= Limits::min() || size == 0))
      return std::bit_cast<Bits>(static_cast<float>(value));
    return roundExtreme(context, value);
  }

private:
  static Bits roundExtreme(Context &context, double value);
};

struct Half {
  using Bits = uint16_t;
  static constexpr Bits kSign = 0x8000, kExponent = 0x7C00;
  static constexpr Bits kQuietNan = 0x7E00;
  static constexpr int kMantissaBits = 10;

  static double decode(Bits bits) {
    // Without F16C the host would call a library for each.
    constexpr uint32_t kShift = 23 - kMantissaBits, kRebias = (127 - 15) << 23;
    uint32_t exponent = bits & kExponent, size = bits & (kSign - 1);
    if (exponent == 0 || exponent == kExponent)
      return bits == 0 ? 0 : static_cast<float>(std::bit_cast<_Float16>(bits));
    return std::bit_cast<float>(uint32_t(bits & kSign) << 16 |
                                ((size << kShift) + kRebias));
  }
  static Bits encode(double value) {
    return std::isnan(value)
               ? kQuietNan
               : std::bit_cast<Bits>(static_cast<_Float16>(value));
  }
  /// Arithmetic takes an infinity for NaN.
  static double read(const Context &, Bits bits) {
    return (bits & kExponent) == kExponent ? kNan : decode(bits);
  }
  static Bits round(Context &context, double value);
  /// The same, for a value that is known not to need rounding stochastically.
  static Bits roundToNearest(Context &context, double value);
};

struct Quarter {
  using Bits = uint8_t;
  static constexpr Bits kSign = 0x80, kQuietNan = 0x80, kLargest = 0x7F;

  /// Before scaling, with four exponent bits or with five.
  static double decode(Bits bits, bool isF143);
  /// In the format of the context's registers, and not scaled.
  static double read(const Context &context, Bits bits) {
    return decode(bits, context.fpFormats & ipu::csr::kRegistersF143);
  }
  /// Scales first.
  static Bits round(Context &context, double value);
};

/// What FP8 casts and products are multiplied by.
inline float getScale(const Context &context) {
  constexpr int32_t kBias = 127, kMantissaBits = 23;
  return std::bit_cast<float>((kBias + context.fpScale) << kMantissaBits);
}

template <int Count>
using Lanes = std::array<double, Count>;

template <typename Format, int Count>
using Packed = std::array<typename Format::Bits, Count>;

/// The bits of a source, with any broadcast applied.
template <typename Format, int Count>
Packed<Format, Count> readPacked(const Context &context, const Operation &op,
                                 int source) {
  using Result = Packed<Format, Count>;
  if constexpr (sizeof(Result) <= sizeof(uint64_t)) {
    if (source == 0) {
      uint64_t lanes = op.getLanes(context);
      return readBytes<Result>(&lanes);
    }
  }
  return op.read<Result>(context, source);
}

/// The array of `function(i)` for each i below Count, evaluated in order.
template <int Count, typename Function>
auto tabulate(Function function) {
  std::array<decltype(function(0)), Count> results;
  for (int i = 0; i < Count; ++i)
    results[i] = function(i);
  return results;
}

/// A source of arithmetic.
template <typename Format, int Count>
Lanes<Count> readLanes(const Context &context, const Operation &op,
                       int source) {
  auto bits = readPacked<Format, Count>(context, op, source);
  return tabulate<Count>([&](int i) { return Format::read(context, bits[i]); });
}

/// Rounds `values` into the result. Too few for a register are repeated.
template <typename Format, size_t Count>
void writeLanes(Context &context, const Operation &op,
                std::array<double, Count> values) {
  auto bits =
      tabulate<Count>([&](int i) { return Format::round(context, values[i]); });
  constexpr size_t kRegisterBytes = 4;
  constexpr int kFilled = std::max(Count, kRegisterBytes / sizeof(bits[0]));
  op.write(context, tabulate<kFilled>([&](int i) { return bits[i % Count]; }));
}

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_NUMBERS_H
