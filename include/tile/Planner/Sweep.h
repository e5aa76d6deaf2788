//===- Sweep.h - One kernel's visit of a shard ------------------*- C++ -*-===//

#ifndef TILE_PLANNER_SWEEP_H
#define TILE_PLANNER_SWEEP_H

#include "tile/Planner/KernelLibrary.h"
#include "tile/Target/Layout/Layout.h"

namespace tile::planner {

/// The kernel that gives each element of a shard, before its calls are made.
/// Elementwise work can still join it.
struct Sweep {
  const Computation *computation;
  /// Its first loops are the shard's, and its first output is the shard.
  Nest nest;
  /// Calls that prepare its inputs.
  Calls before = {};
};

/// The trips of the shard's loops.
Shape getExtents(const Shard &shard);

/// A buffer that is stored as the shard is.
Walk walkShard(ScalarType type, int buffer, const Shard &shard);

/// A row-major array of the `stored` shape, in the loops of `shard`. Extents of
/// 1 are broadcast.
Walk walkBox(ScalarType type, int buffer, const Shard &shard,
             ArrayRef<int64_t> stored);

/// How far into `shard` it is to go `distance` along `dim`.
int64_t getOffset(const Shard &shard, int dim, int64_t distance);

/// The elements of `shard` where they lie in `whole`, a shard that holds
/// them all. Cuts the loops of `shard` wherever those of `whole` are cut.
Walk walkWithin(ScalarType type, int buffer, Shard &shard, const Shard &whole);

/// A shard <- seed + `terms` more like it, which lie back to back from `rest`
/// on.
struct Sum {
  Walk seed;
  int64_t terms;
  Walk rest;
  /// Whether at each element all arrays but one are zero. That one then comes
  /// through unchanged, even if it is infinite.
  bool isDisjoint = false;
  /// The partial results that stay on the tile while the terms arrive.
  int64_t sourceBytes = 0;
};
/// The result is buffer 0.
Sweep getSumSweep(KernelLibrary &library, const Shard &shard, const Sum &sum);

/// All the calls of `sweep`, over the padding too.
Calls getCalls(KernelLibrary &library, Sweep sweep);

} // namespace tile::planner

#endif // TILE_PLANNER_SWEEP_H
