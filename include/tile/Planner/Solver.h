//===- Solver.h - Picks one candidate per node at least cost ----*- C++ -*-===//

#ifndef TILE_PLANNER_SOLVER_H
#define TILE_PLANNER_SOLVER_H

#include "tile/Support/LLVM.h"

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace tile::planner {

/// A cost for each pair of candidates of two nodes.
struct CostMatrix {
  int from, to;
  /// One row per candidate of `from`. Many edges may share them.
  ArrayRef<double> costs;
};

/// Chooses the candidates that minimize the sum of node and edge costs.
///
/// Nodes with at most two neighbours are eliminated exactly, which solves
/// chains and residual branches. Where none is left, the best connected node
/// takes the candidate that looks best from its neighbours.
std::vector<int> solve(std::vector<std::vector<double>> nodeCosts,
                       const std::vector<CostMatrix> &edges);

} // namespace tile::planner

#endif // TILE_PLANNER_SOLVER_H
