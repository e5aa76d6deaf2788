//===- NumberKind.h - What stored scalars stand for -------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_NUMBERKIND_H
#define TILE_TARGET_LAYOUT_NUMBERKIND_H

#include "tile/Target/Layout/ScalarType.h"

namespace tile {

/// What a caller takes a tensor's scalars for. To the card, all are plain.
enum class NumberKind : uint8_t {
  /// Booleans, floats, and integers that are read as signed.
  Plain,
  Unsigned,
  /// Pairs of floats along a last dimension of 2: the real part, and then
  /// the imaginary one.
  Complex
};

StringRef stringifyNumberKind(NumberKind kind);
std::optional<NumberKind> symbolizeNumberKind(StringRef name);

/// Whether a tensor of scalars can hold numbers of that kind.
bool canHold(ScalarType type, ArrayRef<int64_t> shape, NumberKind kind);

/// The shape that the caller sees, of a tensor whose scalars have `shape`.
inline ArrayRef<int64_t> getShapeOfNumbers(ArrayRef<int64_t> shape,
                                           NumberKind kind) {
  return shape.drop_back(kind == NumberKind::Complex);
}

} // namespace tile

#endif // TILE_TARGET_LAYOUT_NUMBERKIND_H
