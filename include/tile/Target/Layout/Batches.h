//===- Batches.h - Views of many like tensors -------------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_BATCHES_H
#define TILE_TARGET_LAYOUT_BATCHES_H

#include "tile/Target/Layout/View.h"

namespace tile {

/// Applies `view` to each of `count` tensors along a new leading dimension.
View applyToEach(const View &view, int64_t count);

/// Cuts a batch into `whole` slices, and keeps `part` of them. In a tensor the
/// slice is one digit of the row-major position, which has some place value.
struct BatchCut {
  /// The dimension that holds the digit, and the extent of what lies outside
  /// the digit in that dimension.
  struct Site {
    size_t dim;
    int64_t outer;

    bool operator==(const Site &) const = default;
  };
  struct CutView {
    View view;
    /// The digit's place in the result.
    int64_t place;
  };

  /// Nothing, if the digit straddles dimensions.
  std::optional<Site> locate(ArrayRef<int64_t> shape, int64_t place) const;
  int64_t getPlace(ArrayRef<int64_t> shape, Site site) const;

  /// For a digit that can be located.
  Shape apply(ArrayRef<int64_t> shape, int64_t place) const;
  /// The view that does for any part what `view` does for the whole. Nothing,
  /// unless each slice of its result reads just that slice of its source.
  std::optional<CutView> apply(const View &view, int64_t place) const;
  /// The place in the source of `view` of the digit that has `place` in its
  /// result: 0 if the view repeats along it, and nothing if it mixes it up.
  std::optional<int64_t> traceBack(const View &view, int64_t place) const;
  /// The view that takes the first part.
  View takeFirst(ArrayRef<int64_t> shape, int64_t place) const;

  int64_t whole, part;
};

} // namespace tile

#endif // TILE_TARGET_LAYOUT_BATCHES_H
