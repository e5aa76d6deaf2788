//===- DotProducts.h - Products of few rows on the vector unit --*- C++ -*-===//
//
// The AMP must load each weight before it uses it, which few rows do not repay.
// A `+dot` grid reads the weights where they lie, with each column in one run.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PLANNER_DOTPRODUCTS_H
#define TILE_PLANNER_DOTPRODUCTS_H

#include "tile/Planner/Grid.h"
#include "tile/Planner/Search.h"
#include "tile/Planner/Sweep.h"

namespace tile::planner {

/// Whether the planner offers dotted grids for `product`.
bool suitsDotProducts(const Product &product);

/// The kernel for one shard of the sums, if the inner dimension is stored as
/// `inner` elements. The buffers are: sums, lhs, rhs.
Sweep getDotSweep(KernelLibrary &library, ScalarType type, ScalarType sumType,
                  const Shard &sums, int64_t inner);

/// Chooses the first tile of each `+dot` grid of `plan` that leaves it open, so
/// that the parameters lie evenly. Returns those grids, by their nodes.
SmallVector<std::pair<int, Grid>>
staggerGrids(const Graph &graph, const Plan &plan, Router &router);

} // namespace tile::planner

#endif // TILE_PLANNER_DOTPRODUCTS_H
