//===- Unpadded.cpp - Loops that leave out padding ------------------------===//

#include "Unpadded.h"

#include "llvm/ADT/STLExtras.h"

using namespace tile;
using namespace tile::planner;

/// Leaves of `loop` only the trip `trip`.
static void keepTrip(Nest &nest, size_t loop, int64_t trip) {
  nest.extents[loop] = 1;
  for (Walk &walk : llvm::concat<Walk>(nest.outputs, nest.inputs))
    walk.place.offset += trip * walk.strides[loop] * getByteSize(walk.type);
  for (Counter &counter : nest.counters)
    counter.start += trip * counter.steps[loop];
}

/// Appends the whole panels along `dim`, and then the rest.
static void cutOffPadding(Nest nest, const Shard &shard, int dim,
                          SmallVectorImpl<Nest> &parts) {
  int64_t left = shard.extents[dim];
  for (auto [number, loop] : llvm::enumerate(shard.loops)) {
    if (loop.dim != dim)
      continue;
    if (int64_t whole = left / loop.step)
      parts.emplace_back(nest).extents[number] = whole;
    keepTrip(nest, number, left / loop.step);
    left %= loop.step;
  }
}

SmallVector<Nest, 1> mid::getUnpaddedParts(Nest nest, const Shard &shard) {
  for (Walk &walk : llvm::concat<Walk>(nest.outputs, nest.inputs))
    walk.slack = 0;
  SmallVector<Nest, 1> parts = {std::move(nest)};
  for (int dim : llvm::seq<int>(shard.extents.size()))
    if (shard.extents[dim] != shard.padded[dim])
      for (Nest &part : std::exchange(parts, {}))
        cutOffPadding(std::move(part), shard, dim, parts);
  return parts;
}
