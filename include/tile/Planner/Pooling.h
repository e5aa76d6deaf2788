//===- Pooling.h - How a pooling is dealt to the tiles ----------*- C++ -*-===//

#ifndef TILE_PLANNER_POOLING_H
#define TILE_PLANNER_POOLING_H

#include "tile/Planner/Form.h"
#include "tile/Planner/Nest.h"
#include "tile/Target/Layout/Window.h"

namespace tile::planner {

/// Images [batch, spatial..., channels], and perhaps weights
/// [taps..., channels].
struct Pooling {
  Window window;
  int64_t batch, channels;
  ScalarType type, resultType;
  bool hasWeights = false;
};

/// Each tile computes a box of the result, from a box of the input with its
/// halo.
class PoolingPlan {
public:
  /// Along each axis, all shards of the result's `layout` but the last must be
  /// equal.
  PoolingPlan(const Pooling &pooling, const Layout &layout);

  /// The layouts of the result that are worth pricing.
  static SmallVector<Layout> getLayouts(const Pooling &pooling, int numTiles);

  /// [batch, (boxes, pixels)..., channels] <- images
  View getBoxes() const;

  /// The loops over the outputs of `shard`, and within them over the taps.
  /// Buffers are in the order result, boxes, weights.
  Nest getNest(const Shard &shard) const;

  /// Cuts that nest into parts that read no padding.
  SmallVector<Nest, 1> getNestsInside(const Shard &shard) const;

  Form result;
  /// The boxes, and the weights if there are any.
  SmallVector<Form, 3> operands;

private:
  Pooling pooling;
};

} // namespace tile::planner

#endif // TILE_PLANNER_POOLING_H
