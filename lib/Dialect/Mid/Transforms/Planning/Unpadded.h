//===- Unpadded.h - Loops that leave out padding ----------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_UNPADDED_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_UNPADDED_H

#include "tile/Planner/Nest.h"
#include "tile/Target/Layout/Layout.h"

namespace tile::mid {

/// The parts of `nest` that visit the elements of `shard`, and neither its
/// padding nor any slack. Those hold stale bytes, which a kernel that checks
/// for faults must not see. The first loops of `nest` are those of `shard`.
SmallVector<planner::Nest, 1> getUnpaddedParts(planner::Nest nest,
                                               const Shard &shard);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_UNPADDED_H
