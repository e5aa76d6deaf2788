//===- ScalarType.h - The types of tensor elements --------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_SCALARTYPE_H
#define TILE_TARGET_LAYOUT_SCALARTYPE_H

#include "tile/Support/LLVM.h"

#include <cstdint>
#include <optional>

namespace tile {

/// F8 is the card's F143, which MLIR calls f8E4M3FNUZ. I1 takes a byte, holding
/// 0 or 1. BF16 and F64 exist on the host only.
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
  F64
};

constexpr bool isFloat(ScalarType type) { return type >= ScalarType::F8; }

constexpr int getByteSize(ScalarType type) {
  constexpr int sizes[] = {1, 1, 2, 4, 8, 1, 2, 2, 4, 8};
  return sizes[static_cast<int>(type)];
}

/// The name that packages use, such as "f16" or "f8f143".
StringRef stringifyScalarType(ScalarType type);
std::optional<ScalarType> symbolizeScalarType(StringRef name);

} // namespace tile

#endif // TILE_TARGET_LAYOUT_SCALARTYPE_H
