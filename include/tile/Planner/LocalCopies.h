//===- LocalCopies.h - Moves data within one tile ---------------*- C++ -*-===//

#ifndef TILE_PLANNER_LOCALCOPIES_H
#define TILE_PLANNER_LOCALCOPIES_H

#include "tile/Planner/Call.h"

namespace tile::planner {

/// A copy over a nest of loops, outermost first. Offsets count elements.
struct CopyNest {
  int64_t source;
  int64_t destination;
  SmallVector<CopyLoop, 3> loops;
};

/// Appends calls that carry out `nests` between two buffers. Consecutive nests
/// that repeat at a constant distance share a call.
void appendLocalCopies(std::vector<CopyNest> nests, int elementBytes,
                       int sourceBuffer, int destinationBuffer, Calls &calls);

} // namespace tile::planner

#endif // TILE_PLANNER_LOCALCOPIES_H
