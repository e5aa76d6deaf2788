//===- ChannelOrder.h - Channels first, or last -----------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_CHANNELORDER_H
#define TILE_TARGET_LAYOUT_CHANNELORDER_H

#include "tile/Target/Layout/View.h"

namespace tile {

/// A tensor as [images, channels, pixels], which the tiles would rather hold as
/// [images, pixels, channels].
struct ChannelOrder {
  /// That of the result of `view`, if it spreads out what its source has side
  /// by side.
  static std::optional<ChannelOrder> ofResult(const View &view);
  /// That of its source, if it brings together what lies apart there.
  static std::optional<ChannelOrder> ofSource(const View &view);

  /// The positions that put the channels last, and those that undo this.
  Strides toLast() const {
    return {0, {images, pixels, channels}, {channels * pixels, 1, pixels}};
  }
  Strides toFirst() const {
    return {0, {images, channels, pixels}, {channels * pixels, 1, channels}};
  }
  /// A row for each pixel.
  Shape getMatrix() const { return {images * pixels, channels}; }

  bool operator==(const ChannelOrder &) const = default;

  int64_t images, channels, pixels;
};

} // namespace tile

#endif // TILE_TARGET_LAYOUT_CHANNELORDER_H
