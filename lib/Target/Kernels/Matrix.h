//===- Matrix.h - Rows of a matrix in a tile's memory -----------*- C++ -*-===//

#ifndef TILE_LIB_TARGET_KERNELS_MATRIX_H
#define TILE_LIB_TARGET_KERNELS_MATRIX_H

#include "Description.h"

#include "tile/Target/FloatFormats.h"
#include "tile/Target/StorageOrder.h"

namespace tile::kernels {

using Floats = SmallVector<float, 0>;

inline Floats load(ScalarType type, const uint8_t *elements, int64_t count,
                   int fp8Scale = 0) {
  Floats values;
  values.resize_for_overwrite(count);
  decodeFloats(type, elements, values, fp8Scale);
  return values;
}

inline Floats loadF16(const uint8_t *elements, int64_t count) {
  return load(ScalarType::F16, elements, count);
}

/// Adds `addend` to as many of the first `values`.
inline void addTo(MutableArrayRef<float> values, ArrayRef<float> addend) {
  std::transform(addend.begin(), addend.end(), values.begin(), values.begin(),
                 std::plus<>());
}

/// A float matrix, row-major or in the left order of its type.
struct Matrix {
  ScalarType type;
  int64_t rows, columns;
  bool left = false;
  int64_t fp8Scale = 0;

  int64_t getBytes() const;
  /// The matrix as an output of `writeRow`, which skips padding columns.
  KernelOperand asOutput(StringRef name) const;

  Floats readRow(const uint8_t *data, int64_t row) const;
  /// Returns the number of values that saturated.
  int64_t writeRow(uint8_t *data, int64_t row, ArrayRef<float> values) const;
};

} // namespace tile::kernels

#endif // TILE_LIB_TARGET_KERNELS_MATRIX_H
