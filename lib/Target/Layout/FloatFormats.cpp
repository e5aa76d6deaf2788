//===- FloatFormats.cpp - Arrays of narrow floats -------------------------===//

#include "tile/Target/Layout/FloatFormats.h"

#include "tile/Support/Vectorize.h"

#include "llvm/ADT/APFloat.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

using namespace tile;

constexpr uint8_t kF8NaN = 0x80;

/// Moved to the place of an F16's fields, those of an FP8 mean 2^-7 as much.
[[gnu::always_inline]] static inline float decodeF8(uint8_t code) {
  auto bits = uint16_t((code & 0x80) << 8 | (code & 0x7F) << 7);
  bits = code == kF8NaN ? 0x7E00 : bits;
  return float(std::bit_cast<_Float16>(bits)) * 128;
}

/// Drops the low `count` bits, rounding to nearest even.
[[gnu::always_inline]] static inline uint32_t roundOff(uint32_t bits,
                                                       int count) {
  return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

[[gnu::always_inline]] static inline uint8_t encodeF8(float value) {
  float magnitude = std::fabs(value);
  magnitude = magnitude < kLargestF8 ? magnitude : kLargestF8;
  // The last place of 2^13 is the step between subnormals, 2^-10.
  uint32_t subnormal = std::bit_cast<uint32_t>(magnitude + 0x1p13F) & 0xF;
  uint32_t normal =
      roundOff(std::bit_cast<uint32_t>(magnitude), 20) - ((127 - 8) << 3);
  uint32_t code = magnitude < 0x1p-7F ? subnormal : normal;
  code |= value < 0 && code != 0 ? 0x80 : 0;
  return std::isnan(value) ? kF8NaN : code;
}

/// The value of each byte in one of the FP8 kinds that the card lacks.
static const std::array<float, 256> &getValues(ScalarType type) {
  static const auto tables = [] {
    std::array<std::array<float, 256>, kNumScalarTypes> tables{};
    for (auto [number, table] : llvm::enumerate(tables))
      if (auto kind = static_cast<ScalarType>(number); isFp8Kind(kind))
        for (auto [code, value] : llvm::enumerate(table))
          value = llvm::APFloat(getFloatSemantics(kind), llvm::APInt(8, code))
                      .convertToFloat();
    return tables;
  }();
  return tables[static_cast<int>(type)];
}

static uint8_t encodeByte(const llvm::fltSemantics &semantics, float value) {
  llvm::APFloat number(value);
  bool losesInfo = false;
  number.convert(semantics, llvm::APFloat::rmNearestTiesToEven, &losesInfo);
  return number.bitcastToAPInt().getZExtValue();
}

template <typename Element, typename Decode>
static void decodeAll(const uint8_t *elements, MutableArrayRef<float> values,
                      Decode decode) {
  vectorized([=, count = values.size(), out = values.data()] {
    for (size_t i = 0; i < count; ++i) {
      Element element;
      std::memcpy(&element, elements + i * sizeof(Element), sizeof(Element));
      out[i] = decode(element);
    }
  });
}

template <typename Encode>
static void encodeAll(ArrayRef<float> values, uint8_t *elements,
                      Encode encode) {
  vectorized([=, count = values.size(), in = values.data()] {
    for (size_t i = 0; i < count; ++i) {
      auto element = encode(in[i]);
      std::memcpy(elements + i * sizeof(element), &element, sizeof(element));
    }
  });
}

void tile::decodeFloats(ScalarType type, const uint8_t *elements,
                        MutableArrayRef<float> values, int fp8Scale) {
  auto widen = [](auto element) { return float(element); };
  switch (type) {
  case ScalarType::F8:
    return decodeAll<uint8_t>(
        elements, values, [factor = std::ldexp(1.0F, fp8Scale)](uint8_t code) {
          return decodeF8(code) * factor;
        });
  case ScalarType::F16:
    return decodeAll<_Float16>(elements, values, widen);
  case ScalarType::BF16:
    return decodeAll<uint16_t>(elements, values, [](uint16_t bits) {
      return std::bit_cast<float>(uint32_t{bits} << 16);
    });
  case ScalarType::F32:
    return decodeAll<float>(elements, values, widen);
  case ScalarType::F64:
    return decodeAll<double>(elements, values, widen);
  default:
    assert(isFp8Kind(type) && "not a float type");
    return decodeAll<uint8_t>(
        elements, values,
        [&table = getValues(type)](uint8_t code) { return table[code]; });
  }
}

static int64_t countAbove(ArrayRef<float> values, float limit) {
  return vectorized([=] {
    int64_t count = 0;
    for (float value : values)
      count += std::fabs(value) > limit;
    return count;
  });
}

int64_t tile::encodeFloats(ScalarType type, ArrayRef<float> values,
                           uint8_t *elements, int fp8Scale) {
  switch (type) {
  case ScalarType::F8:
    encodeAll(values, elements,
              [factor = std::ldexp(1.0F, -fp8Scale)](float value) {
                return encodeF8(value * factor);
              });
    return countAbove(values, std::ldexp(kLargestF8, fp8Scale));
  case ScalarType::F16:
    encodeAll(values, elements, [](float value) { return _Float16(value); });
    return 0;
  case ScalarType::BF16:
    encodeAll(values, elements, [](float value) -> uint16_t {
      return std::isnan(value) ? 0x7FC0
                               : roundOff(std::bit_cast<uint32_t>(value), 16);
    });
    return 0;
  case ScalarType::F32:
    encodeAll(values, elements, [](float value) { return value; });
    return 0;
  case ScalarType::F64:
    encodeAll(values, elements, [](float value) { return double(value); });
    return 0;
  default:
    encodeAll(values, elements,
              [&semantics = getFloatSemantics(type)](float value) {
                return encodeByte(semantics, value);
              });
    return 0;
  }
}

int64_t tile::roundFloats(ScalarType type, MutableArrayRef<float> values) {
  if (type == ScalarType::F32)
    return 0;
  SmallVector<uint8_t, 4096> elements;
  elements.resize_for_overwrite(values.size() * getByteSize(type));
  int64_t saturated = encodeFloats(type, values, elements.data());
  decodeFloats(type, elements.data(), values);
  return saturated;
}

float tile::roundFloat(ScalarType type, float value) {
  roundFloats(type, value);
  return value;
}

float tile::narrowFor(ScalarType type, double value) {
  float nearest = value;
  if (getByteSize(type) >= 4 || nearest == value || !std::isfinite(nearest) ||
      (std::bit_cast<uint32_t>(nearest) & 1) != 0)
    return nearest;
  // The odd neighbour is no tie of a narrower type.
  return std::nextafter(nearest, value > nearest ? INFINITY : -INFINITY);
}
