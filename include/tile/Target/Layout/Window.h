//===- Window.h - A window that slides over an image ------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_WINDOW_H
#define TILE_TARGET_LAYOUT_WINDOW_H

#include "tile/Target/Layout/View.h"

namespace tile {

/// How a window slides along one dimension. Output o reads its tap k from the
/// input at `o * stride + k * dilation - padding`, which may lie outside it.
struct WindowAxis {
  int64_t inputs, outputs, taps;
  int64_t stride = 1, dilation = 1, padding = 0;

  /// From the first tap to the last.
  int64_t getReach() const { return (taps - 1) * dilation; }
  /// The length of input that so many adjacent outputs read, padding included.
  int64_t getSpan(int64_t count) const {
    return (count - 1) * stride + getReach() + 1;
  }
  /// Whether neighbouring windows reach into each other.
  bool overlaps() const { return outputs > 1 && getReach() >= stride; }

  /// The taps [first, end) of `output` that lie inside the input.
  std::pair<int64_t, int64_t> getTapsInside(int64_t output) const;
  /// Whether each output has some.
  bool alwaysMeetsInput() const;
};

/// The axes of a window, outermost first.
struct Window {
  /// One number of each axis.
  Shape get(int64_t WindowAxis::*field) const;
  int64_t countTaps() const { return getNumElements(get(&WindowAxis::taps)); }
  int64_t countOutputs() const {
    return getNumElements(get(&WindowAxis::outputs));
  }

  /// [batch, spatial..., channels], given the extents that the axes have.
  Shape getImages(int64_t WindowAxis::*extent, int64_t batch,
                  int64_t channels) const;
  /// A row for each output, with the channels of all its taps <- images
  View getPatches(int64_t batch, int64_t channels) const;

  SmallVector<WindowAxis, 3> axes;
};

/// An index as an offset, and some dimensions with their coefficients.
struct SparseIndex {
  int64_t offset = 0;
  SmallVector<std::pair<size_t, int64_t>, 2> terms;
};

/// The linear step to `shape` that reads its source at `indices`.
ViewStep makeStep(ArrayRef<int64_t> shape, ArrayRef<SparseIndex> indices);

/// A kernel's work table lists the taps of a window, so it has at most so many.
constexpr int64_t kMostTaps = 1024;
/// The most axes that a window may have.
constexpr size_t kMostAxes = 3;

} // namespace tile

#endif // TILE_TARGET_LAYOUT_WINDOW_H
