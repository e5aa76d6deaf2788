//===- Solver.cpp - Picks one candidate per node at least cost ------------===//
//
// Nodes and edges have costs, so this is a partitioned Boolean quadratic
// problem (PBQP). Reductions solve the sparse part exactly, and the rest is
// decided greedily.
//
//===----------------------------------------------------------------------===//

#include "tile/Planner/Solver.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <map>
#include <set>

using namespace tile::planner;

using Costs = std::vector<double>;

static int findLeast(const Costs &costs) {
  return llvm::min_element(costs) - costs.begin();
}

namespace {
class Eliminator {
public:
  explicit Eliminator(std::vector<Costs> nodeCosts)
      : costs(std::move(nodeCosts)), neighbours(costs.size()) {}

  void addEdge(int from, int to, const Costs &matrix);
  std::vector<int> run();

private:
  void eliminate(int node);
  void fix(int node);

  std::vector<Costs> costs;
  /// Each edge from both of its ends, with one row per own candidate. A node
  /// that is eliminated keeps its edges, to be decided after its neighbours.
  std::vector<std::map<int, Costs>> neighbours;
  /// The remaining nodes, by their number of neighbours.
  std::set<std::pair<size_t, int>> queue;
};
} // namespace

void Eliminator::addEdge(int from, int to, const Costs &matrix) {
  size_t rows = costs[from].size(), columns = costs[to].size();
  if (from == to) {
    for (size_t row = 0; row < rows; ++row)
      costs[from][row] += matrix[row * columns + row];
    return;
  }
  Costs &forward = neighbours[from][to], &backward = neighbours[to][from];
  forward.resize(matrix.size());
  backward.resize(matrix.size());
  for (size_t row = 0; row < rows; ++row)
    for (size_t column = 0; column < columns; ++column)
      backward[column * rows + row] = forward[row * columns + column] +=
          matrix[row * columns + column];
}

/// Folds a node of at most two neighbours into their costs.
void Eliminator::eliminate(int node) {
  if (neighbours[node].empty())
    return;
  auto &[first, toFirst] = *neighbours[node].begin();
  auto &[second, toSecond] = *neighbours[node].rbegin();
  size_t rows = costs[first].size(), columns = costs[second].size();
  bool single = first == second;

  Costs folded(single ? rows : rows * columns, INFINITY);
  for (auto [own, ownCost] : llvm::enumerate(costs[node])) {
    for (size_t row = 0; row < rows; ++row) {
      double partial = ownCost + toFirst[own * rows + row];
      if (single) {
        folded[row] = std::min(folded[row], partial);
        continue;
      }
      double *into = &folded[row * columns];
      const double *onward = &toSecond[own * columns];
      for (size_t column = 0; column < columns; ++column)
        into[column] = std::min(into[column], partial + onward[column]);
    }
  }
  if (!single)
    return addEdge(first, second, folded);
  for (auto [cost, extra] : llvm::zip(costs[first], folded))
    cost += extra;
}

/// Settles a node on the candidate that is best if each neighbour follows it.
void Eliminator::fix(int node) {
  Costs outlook = costs[node];
  for (auto &[other, matrix] : neighbours[node]) {
    size_t columns = costs[other].size();
    for (auto [own, total] : llvm::enumerate(outlook)) {
      double least = INFINITY;
      for (auto [column, cost] : llvm::enumerate(costs[other]))
        least = std::min(least, cost + matrix[own * columns + column]);
      total += least;
    }
  }
  size_t choice = findLeast(outlook);
  for (auto &[other, matrix] : neighbours[node])
    for (auto [column, cost] : llvm::enumerate(costs[other]))
      cost += matrix[choice * costs[other].size() + column];
  llvm::fill(costs[node], INFINITY);
  costs[node][choice] = 0;
}

std::vector<int> Eliminator::run() {
  for (auto [node, edges] : llvm::enumerate(neighbours))
    queue.emplace(edges.size(), node);
  std::vector<int> order;
  while (!queue.empty()) {
    bool exact = queue.begin()->first <= 2;
    int node =
        queue.extract(exact ? queue.begin() : --queue.end()).value().second;
    for (int other : llvm::make_first_range(neighbours[node]))
      queue.erase({neighbours[other].size(), other});
    exact ? eliminate(node) : fix(node);
    for (int other : llvm::make_first_range(neighbours[node])) {
      neighbours[other].erase(node);
      queue.emplace(neighbours[other].size(), other);
    }
    order.push_back(node);
  }

  std::vector<int> choices(costs.size());
  for (int node : llvm::reverse(order)) {
    for (auto &[other, matrix] : neighbours[node])
      for (auto [own, cost] : llvm::enumerate(costs[node]))
        cost += matrix[own * costs[other].size() + choices[other]];
    choices[node] = findLeast(costs[node]);
  }
  return choices;
}

std::vector<int> tile::planner::solve(std::vector<Costs> nodeCosts,
                                      const std::vector<CostMatrix> &edges) {
  Eliminator eliminator(std::move(nodeCosts));
  for (const CostMatrix &edge : edges)
    eliminator.addEdge(edge.from, edge.to, edge.costs);
  return eliminator.run();
}
