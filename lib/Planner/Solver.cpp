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
#include <deque>
#include <map>
#include <set>

using namespace tile;
using namespace tile::planner;

using Costs = std::vector<double>;

static int findLeast(const Costs &costs) {
  return llvm::min_element(costs) - costs.begin();
}

namespace {
/// The costs of an edge, as seen from one of its ends.
struct Matrix {
  double at(size_t own, size_t other) const {
    return costs[own * ownStride + other * otherStride];
  }
  Matrix transpose() const { return {costs, otherStride, ownStride}; }

  const double *costs;
  size_t ownStride, otherStride;
};

class Eliminator {
public:
  explicit Eliminator(std::vector<Costs> nodeCosts)
      : costs(std::move(nodeCosts)), neighbours(costs.size()) {}

  void addEdge(int from, int to, ArrayRef<double> added);
  std::vector<int> run();

private:
  void eliminate(int node);
  void bridge(int node);
  void fix(int node);

  std::vector<Costs> costs;
  /// Each edge from both of its ends. A node that is eliminated keeps its
  /// edges, to be decided after its neighbours.
  std::vector<std::map<int, Matrix>> neighbours;
  /// The matrices that the problem does not hold itself.
  std::deque<Costs> derived;
  /// The remaining nodes, by their number of neighbours.
  std::set<std::pair<size_t, int>> queue;
};
} // namespace

void Eliminator::addEdge(int from, int to, ArrayRef<double> added) {
  size_t rows = costs[from].size(), columns = costs[to].size();
  Matrix matrix{added.data(), columns, 1};
  if (from == to) {
    for (size_t row = 0; row < rows; ++row)
      costs[from][row] += matrix.at(row, row);
    return;
  }
  auto [entry, isNew] = neighbours[from].try_emplace(to, matrix);
  if (!isNew) {
    Costs &sum = derived.emplace_back(added.vec());
    for (size_t row = 0; row < rows; ++row)
      for (size_t column = 0; column < columns; ++column)
        sum[row * columns + column] += entry->second.at(row, column);
    entry->second = {sum.data(), columns, 1};
  }
  neighbours[to][from] = entry->second.transpose();
}

/// Folds a node of two neighbours into an edge between them.
void Eliminator::bridge(int node) {
  auto [first, toFirst] = *neighbours[node].begin();
  auto [second, toSecond] = *neighbours[node].rbegin();
  size_t count = costs[node].size(), rows = costs[first].size(),
         columns = costs[second].size();
  Costs onward(count * columns), leastOnward(count, INFINITY);
  for (size_t own = 0; own < count; ++own)
    for (size_t column = 0; column < columns; ++column) {
      double cost = onward[own * columns + column] = toSecond.at(own, column);
      leastOnward[own] = std::min(leastOnward[own], cost);
    }

  Costs &folded = derived.emplace_back(rows * columns, INFINITY);
  Costs partials(count), bounds(count);
  for (size_t row = 0; row < rows; ++row) {
    double *into = &folded[row * columns];
    auto consider = [&](size_t own) {
      double partial = partials[own];
      const double *from = &onward[own * columns];
      for (size_t column = 0; column < columns; ++column)
        into[column] = std::min(into[column], partial + from[column]);
    };
    for (size_t own = 0; own < count; ++own) {
      partials[own] = costs[node][own] + toFirst.at(own, row);
      bounds[own] = partials[own] + leastOnward[own];
    }
    // Most candidates cannot beat the most promising one in any column.
    consider(findLeast(bounds));
    double worst = *std::max_element(into, into + columns);
    for (size_t own = 0; own < count; ++own)
      if (bounds[own] < worst)
        consider(own);
  }
  addEdge(first, second, folded);
}

/// Folds a node of at most two neighbours into their costs.
void Eliminator::eliminate(int node) {
  if (neighbours[node].size() == 2)
    return bridge(node);
  for (auto &[other, matrix] : neighbours[node]) {
    Costs folded(costs[other].size(), INFINITY);
    for (auto [own, ownCost] : llvm::enumerate(costs[node]))
      for (auto [row, least] : llvm::enumerate(folded))
        least = std::min(least, ownCost + matrix.at(own, row));
    for (auto [cost, extra] : llvm::zip(costs[other], folded))
      cost += extra;
  }
}

/// Settles a node on the candidate that is best if each neighbour follows it.
void Eliminator::fix(int node) {
  Costs outlook = costs[node];
  for (auto &[other, matrix] : neighbours[node]) {
    for (auto [own, total] : llvm::enumerate(outlook)) {
      double least = INFINITY;
      for (auto [column, cost] : llvm::enumerate(costs[other]))
        least = std::min(least, cost + matrix.at(own, column));
      total += least;
    }
  }
  size_t choice = findLeast(outlook);
  for (auto &[other, matrix] : neighbours[node])
    for (auto [column, cost] : llvm::enumerate(costs[other]))
      cost += matrix.at(choice, column);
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
        cost += matrix.at(own, choices[other]);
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
