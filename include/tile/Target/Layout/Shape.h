//===- Shape.h - Shapes, indices and lines through them ---------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_SHAPE_H
#define TILE_TARGET_LAYOUT_SHAPE_H

#include "tile/Support/LLVM.h"

#include <cstdint>
#include <functional>
#include <numeric>

namespace tile {

using Shape = SmallVector<int64_t, 6>;
using Index = SmallVector<int64_t, 6>;

/// The indices `start + i * step` for 0 <= i < length.
struct Line {
  Index start;
  Index step;
  int64_t length = 0;

  void dropFront(int64_t count) {
    for (size_t dim = 0; dim < start.size(); ++dim)
      start[dim] += count * step[dim];
    length -= count;
  }
};

inline int64_t getNumElements(ArrayRef<int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         std::multiplies<>());
}

/// The row-major offset of `index` in `shape`.
inline int64_t linearize(ArrayRef<int64_t> index, ArrayRef<int64_t> shape) {
  int64_t offset = 0;
  for (size_t dim = 0; dim < shape.size(); ++dim)
    offset = offset * shape[dim] + index[dim];
  return offset;
}

/// The index at the row-major `offset` in `shape`.
inline Index delinearize(int64_t offset, ArrayRef<int64_t> shape) {
  Index index(shape.size());
  for (size_t dim = shape.size(); dim-- > 0;) {
    index[dim] = offset % shape[dim];
    offset /= shape[dim];
  }
  return index;
}

/// How many of `position`, `position + step`, ... stay in [0, extent), up to
/// `limit`. The first one must.
inline int64_t countInside(int64_t position, int64_t step, int64_t extent,
                           int64_t limit) {
  if (step == 0)
    return limit;
  int64_t room = step > 0 ? extent - 1 - position : position;
  int64_t magnitude = step > 0 ? step : -step;
  return std::min(limit, (magnitude == 1 ? room : room / magnitude) + 1);
}

} // namespace tile

#endif // TILE_TARGET_LAYOUT_SHAPE_H
