//===- Digits.h - Positions, digit by digit ---------------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_DIGITS_H
#define TILE_TARGET_LAYOUT_DIGITS_H

#include "tile/Target/Layout/StorageOrder.h"
#include "tile/Target/Layout/View.h"

namespace tile {

/// The value that `values` has at one position.
inline int64_t getValueAt(const Strides &values, int64_t position) {
  int64_t value = values.offset;
  for (size_t digit = values.extents.size(); digit-- > 0;) {
    value += position % values.extents[digit] * values.strides[digit];
    position /= values.extents[digit];
  }
  return value;
}

/// How many elements into storage `index` along `dim` lies, where the other
/// indices are 0.
inline int64_t getStorageOffset(ArrayRef<StorageLoop> loops, int dim,
                                int64_t index) {
  int64_t offset = 0;
  for (const StorageLoop &loop : loops)
    if (loop.dim == dim)
      offset += index / loop.step % loop.count * loop.stride;
  return offset;
}

/// The positions that stretch each extent of 1 in `source` to that of `shape`.
Strides getBroadcast(ArrayRef<int64_t> source, ArrayRef<int64_t> shape);

/// The transposition of a tensor of the shape `access.extents` after which
/// `access` has its largest strides first.
Strides sortDigits(const Strides &access);

/// The transposition that undoes the transposition `order`.
inline Strides invertOrder(const Strides &order) { return sortDigits(order); }

} // namespace tile

#endif // TILE_TARGET_LAYOUT_DIGITS_H
