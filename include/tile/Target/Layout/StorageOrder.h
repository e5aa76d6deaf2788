//===- StorageOrder.h - How a shard lies in memory --------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_STORAGEORDER_H
#define TILE_TARGET_LAYOUT_STORAGEORDER_H

#include "tile/Target/Layout/ScalarType.h"
#include "tile/Target/Layout/Shape.h"

namespace tile {

/// The GEMM kernel computes this many columns at a time.
constexpr int kPanelColumns = 16;

/// The depth of a GEMM panel: the elements of `type` in 32 bytes.
constexpr int getGrain(ScalarType type) { return 32 / getByteSize(type); }

/// One loop of the nest that visits a shard's elements in storage order.
struct StorageLoop {
  int dim;
  /// How far one iteration advances the index along `dim`.
  int64_t step;
  int64_t count;
  /// How far one iteration advances in memory, in elements.
  int64_t stride;
};

/// The order of the last two dimensions of a shard, r and c, of padded extents
/// R and C. Each index of the earlier dimensions has a matrix of its own.
struct StorageOrder {
  enum class Kind : uint8_t {
    /// r*C + c
    RowMajor,
    /// (c/g)*R*g + r*g + c%g
    Left,
    /// ((c/16)*(R/g) + r/g)*16g + (c%16)*g + r%g
    Weight
  };

  Kind kind = Kind::RowMajor;
  /// g above. It need not be the grain of the element type: F16 data in the
  /// order of FP8 needs only a flat cast.
  int grain = 1;
  /// Swaps r and c.
  bool transposed = false;

  static StorageOrder left(int grain, bool transposed = false) {
    return {Kind::Left, grain, transposed};
  }
  static StorageOrder weight(int grain, bool transposed = false) {
    return {Kind::Weight, grain, transposed};
  }

  bool isRowMajor() const { return kind == Kind::RowMajor && !transposed; }
  /// What each padded extent of a shard must be a multiple of.
  Shape getMultiples(size_t rank) const;
  /// The loops over a shard of the given padded shape, outermost first. None
  /// runs once, and adjacent ones are over different dimensions.
  SmallVector<StorageLoop, 6> getLoops(ArrayRef<int64_t> padded) const;

  bool operator==(const StorageOrder &) const = default;
};

} // namespace tile

#endif // TILE_TARGET_LAYOUT_STORAGEORDER_H
