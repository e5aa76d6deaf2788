//===- LocalCopies.h - Moves data within one tile ---------------*- C++ -*-===//

#ifndef TILE_PLANNER_LOCALCOPIES_H
#define TILE_PLANNER_LOCALCOPIES_H

#include "tile/Planner/KernelLibrary.h"
#include "tile/Target/Layout/StorageOrder.h"

namespace tile::planner {

/// A copy over a nest of loops, outermost first. All numbers count elements.
struct CopyNest {
  struct Loop {
    int64_t count, sourceStride, destinationStride;

    auto operator<=>(const Loop &) const = default;
  };

  int64_t source;
  int64_t destination;
  SmallVector<Loop, 3> loops;
};

/// The copy that takes a shard of the given padded shape from one order to
/// another. The shape must suit both.
CopyNest getReordering(ArrayRef<int64_t> padded, StorageOrder from,
                       StorageOrder to);

/// Appends calls that carry out `nests` between two buffers. Consecutive nests
/// that repeat at a constant distance share a call.
void appendLocalCopies(KernelLibrary &library, std::vector<CopyNest> nests,
                       ScalarType type, int sourceBuffer, int destinationBuffer,
                       Calls &calls, bool mayConstrainBanks = false);

/// Bytes of a buffer.
struct Gap {
  int64_t begin, end;
};

/// Appends calls that zero `gaps`, which are in order. They may also zero what
/// lies between them, and the rest of their 64-bit words.
void appendFills(KernelLibrary &library, ArrayRef<Gap> gaps, int buffer,
                 Calls &calls);

} // namespace tile::planner

#endif // TILE_PLANNER_LOCALCOPIES_H
