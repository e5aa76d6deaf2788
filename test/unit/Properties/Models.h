//===- Models.h - Views and layouts, element by element ---------*- C++ -*-===//
//
// What views and layouts mean, worked out the slow way from their fields alone.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TEST_UNIT_PROPERTIES_MODELS_H
#define TILE_TEST_UNIT_PROPERTIES_MODELS_H

#include "tile/Target/Layout/Layout.h"
#include "tile/Target/Layout/View.h"

namespace tile::test {

/// For each element, its row-major position in some source.
using Positions = std::vector<int64_t>;
constexpr int64_t kPadding = -1;

/// The steps of a view, before any are merged.
struct Chain {
  Shape source;
  std::vector<ViewStep> steps;

  Shape getShape() const { return steps.empty() ? source : steps.back().shape; }
  View getView() const;
};

Positions readThrough(const Chain &chain);
Positions readThrough(const View &view);
Positions readThrough(const Strides &strides);

/// The elements of a shard in storage order, and the tile of its first replica.
struct StoredShard {
  int tile;
  Positions positions;
};

std::vector<StoredShard> getStoredShards(const Layout &layout);

} // namespace tile::test

#endif // TILE_TEST_UNIT_PROPERTIES_MODELS_H
