//===- Shortlist.h - What the shortlists of grids share ---------*- C++ -*-===//

#ifndef TILE_LIB_PLANNER_SHORTLIST_H
#define TILE_LIB_PLANNER_SHORTLIST_H

#include "tile/Planner/Grid.h"

namespace tile::planner {

/// A grid, with what closed formulas say of it.
struct Ranked {
  Grid grid;
  int64_t cycles, bytes;
  /// Tells apart the ways in which one grid can be used.
  int variant = 0;
};

/// Keeps the `best` grids, then the best of up to `varied` kinds that are still
/// missing, and the best that need much less memory than those.
void shorten(std::vector<Ranked> &ranked, size_t best, size_t varied,
             int64_t budget);

/// The grids of `product` that are worth pricing, each with a factor pair.
std::vector<Ranked> shortlistGrids(const Product &product,
                                   const std::optional<Grid> &pinned,
                                   int64_t budget, Router &router);

/// What a tile needs to multiply. Interleaved memory is only part of all, so it
/// may run out first.
int64_t getProductBytes(int64_t left, int64_t weights, int64_t result);

/// Adds to `candidate` the sum that takes its first intermediate, seen through
/// `view`, to its result. Chooses the stages, and returns the bytes that a tile
/// holds for that.
int64_t addReduction(Candidate &candidate, const View *view, int64_t budget,
                     Router &router);

} // namespace tile::planner

#endif // TILE_LIB_PLANNER_SHORTLIST_H
