//===- ScalarType.h - The types of tensor elements --------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_SCALARTYPE_H
#define TILE_TARGET_LAYOUT_SCALARTYPE_H

#include "tile/Support/LLVM.h"

#include <cstdint>
#include <optional>

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace tile {

/// F8 is the card's F143, which MLIR calls f8E4M3FNUZ. I1 takes a byte, holding
/// 0 or 1. No instruction computes with the floats besides F8, F16 and F32:
/// tiles hold them as plain bits.
enum class ScalarType : uint8_t {
  I1,
  I8,
  I16,
  I32,
  I64,
  F8,
  F16,
  BF16,
  F32,
  F64,
  F8E4M3FN,
  F8E4M3B11FNUZ,
  F8E5M2,
  F8E5M2FNUZ
};

constexpr int kNumScalarTypes = static_cast<int>(ScalarType::F8E5M2FNUZ) + 1;

constexpr bool isFloat(ScalarType type) { return type >= ScalarType::F8; }

constexpr int getByteSize(ScalarType type) {
  constexpr int sizes[kNumScalarTypes] = {1, 1, 2, 4, 8, 1, 2,
                                          2, 4, 8, 1, 1, 1, 1};
  return sizes[static_cast<int>(type)];
}

/// Whether `type` is one of the floats that take a byte.
constexpr bool isFp8Kind(ScalarType type) {
  return isFloat(type) && getByteSize(type) == 1;
}

/// The format of a float `type`.
const llvm::fltSemantics &getFloatSemantics(ScalarType type);

/// The name that packages use, such as "f16" or "f8f143".
StringRef stringifyScalarType(ScalarType type);
std::optional<ScalarType> symbolizeScalarType(StringRef name);

} // namespace tile

#endif // TILE_TARGET_LAYOUT_SCALARTYPE_H
