//===- Batches.h - Views of many like tensors -------------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_BATCHES_H
#define TILE_TARGET_LAYOUT_BATCHES_H

#include "tile/Target/Layout/View.h"

namespace tile {

/// Applies `view` to each of `count` tensors along a new leading dimension.
View applyToEach(const View &view, int64_t count);

} // namespace tile

#endif // TILE_TARGET_LAYOUT_BATCHES_H
