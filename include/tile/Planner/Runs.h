//===- Runs.h - Where the elements of a shard come from ---------*- C++ -*-===//

#ifndef TILE_PLANNER_RUNS_H
#define TILE_PLANNER_RUNS_H

#include "tile/Target/Layout/Layout.h"
#include "tile/Target/Layout/View.h"

namespace tile::planner {

/// Elements that are contiguous at their destination and evenly spaced on one
/// source tile. Offsets count elements from the start of each tile's piece.
struct Run {
  int tile;
  int64_t source;
  int64_t sourceStride;
  int64_t destination;
  int64_t length;
};

/// Finds a tensor's elements in the layout that holds them.
class RunTracer {
public:
  explicit RunTracer(const Layout &source);

  /// Appends, in order of destination, the runs that fill the offsets [begin,
  /// end) of `shard`, a shard of `destination` with the source seen through
  /// `view`. Whatever they leave out is padding, of the shard or of the view.
  void trace(const View &view, const Layout &destination, int64_t shard,
             int64_t begin, int64_t end, std::vector<Run> &runs) const;

private:
  /// Elements of one source shard, by their offsets in the whole shard.
  struct Span {
    int tile;
    int64_t shardSize;
    int64_t offset, stride, length;
    /// How many elements of padding come next in memory.
    int64_t padding = 0;
  };
  /// The loops over each distinct shard shape.
  using LoopCache =
      SmallVector<std::pair<Shape, SmallVector<StorageLoop, 6>>, 4>;

  /// The longest prefix of `line` that is evenly spaced in one shard.
  Span locate(const Line &line, LoopCache &cache) const;
  /// How many of so many lines, each a `step` on from the one before, are found
  /// as `first` is, and how far apart they are in its shard.
  std::pair<int64_t, int64_t> countAlike(const View &view, const Line &first,
                                         const StorageLoop &step, int64_t lines,
                                         LoopCache &cache) const;

  /// Cuts `span` where it passes from one piece of a spread shard to the next.
  void append(Span span, int64_t destination, std::vector<Run> &runs) const;

  const Layout &source;
  /// Per dimension, where each shard begins.
  SmallVector<std::vector<int64_t>, 3> origins;
};

} // namespace tile::planner

#endif // TILE_PLANNER_RUNS_H
