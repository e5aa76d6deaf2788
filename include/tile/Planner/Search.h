//===- Search.h - Finds the best plans for a graph --------------*- C++ -*-===//

#ifndef TILE_PLANNER_SEARCH_H
#define TILE_PLANNER_SEARCH_H

#include "tile/Planner/Homes.h"

namespace tile::planner {

struct Plan {
  /// One candidate for each node.
  std::vector<int> choices;
  /// The exchange rate at which routes were chosen, in cycles per code byte.
  double codeWeight = 0;

  Cost cost;
  /// On the fullest tile: parameters, and the most that else is live at once.
  int64_t residentBytes = 0;
  int64_t peakBytes = 0;

  int64_t getBytes() const {
    return cost.codeBytes + residentBytes + peakBytes;
  }
};

/// The cheapest way to an operand of `candidate`, in any form that it takes.
Route findOperandRoute(Router &router, const Form *from, const View *view,
                       const Candidate &candidate, int operand,
                       double codeWeight);

/// The plan with the fewest cycles whose tensors and code are expected to fit,
/// or else the one that comes closest.
Plan findBestPlan(const Graph &graph, Router &router);

/// The best plan, then up to `count` - 1 runners-up that differ from it in some
/// named candidate, then smaller plans to fall back on if memory is tight.
std::vector<Plan> findFinalists(const Graph &graph, Router &router,
                                size_t count);

} // namespace tile::planner

#endif // TILE_PLANNER_SEARCH_H
