//===- Graph.h - What the planner knows of a program ------------*- C++ -*-===//

#ifndef TILE_PLANNER_GRAPH_H
#define TILE_PLANNER_GRAPH_H

#include "tile/Planner/Call.h"
#include "tile/Planner/Form.h"
#include "tile/Target/Layout/View.h"

#include <string>

namespace tile::planner {

/// Another form that a kernel can take an operand in.
struct Substitute {
  int operand;
  const Form *form;
  int64_t extraCycles;
};

/// One way to carry out a node.
struct Candidate {
  SmallVector<const Form *, 3> operands;
  SmallVector<const Form *, 1> results;
  /// Forms that only the node's own steps see.
  SmallVector<const Form *, 1> intermediates;
  Cost cost;
  /// The most that it holds on a tile at once, and what it holds for good.
  int64_t bytes = 0;
  int64_t residentBytes = 0;
  /// If not empty, finalists differ in the names of their candidates.
  std::string name;
  SmallVector<Substitute, 0> substitutes;
  /// If not empty: for each operand, the view of it that is wanted in its form,
  /// or null for all of it. The node's own steps may have more.
  SmallVector<const View *, 0> views;
  const View *getView(int operand) const {
    return views.empty() ? nullptr : views[operand];
  }
  /// If not empty: for each operand, the share of the tiles that it is for.
  /// Operands on different tiles arrive at the same time.
  SmallVector<double, 0> shares;
  double getShare(int operand) const {
    return shares.empty() ? 1 : shares[operand];
  }
  /// Whether elementwise work on its result can join its last kernel.
  bool takesEpilogue = false;
  /// For a product: the stages of its reduction, where its weights lie, and
  /// whether its sums start from the bias or get it afterwards.
  int64_t stages = 1;
  bool isInterleaved = false;
  bool startsFromBias = false;
  /// Whatever else the node needs to write its steps.
  SmallVector<int64_t, 0> numbers;
  /// For products that run as one: how each is carried out.
  std::vector<Candidate> members;
};

struct Node {
  std::vector<Candidate> candidates;
  int64_t executions = 1;
};

/// A node's operand or result.
struct Port {
  int node;
  int index;
};

/// An operand that is a view, or null for all, of another node's result.
struct Edge {
  Port from, to;
  const View *view;
  int64_t executions;
  /// Whether the reader can be the producer's epilogue, if the data stays put.
  bool isFusible = false;
  /// Whether its last move joins a phase that runs anyway.
  bool sharesPhase = false;
};

/// How a tensor arrives from the host.
struct Arrival {
  bool isParameter = false;
  /// Whether the host may write a copy to every tile that wants one.
  bool isReplicated = false;
  /// The length of the sequence that it is a member of, or 0.
  int64_t members = 0;
};

/// An operand that the host packs for this use alone.
struct Upload {
  Port to;
  Arrival arrival;
  int64_t executions;
};

/// Nodes are in program order.
struct Graph {
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::vector<Upload> uploads;
  /// What the parameters would take on each tile, spread evenly.
  int64_t parameterBytes = 0;
};

/// What a tile has for tensors, exchange rows and its program.
int64_t getAvailableBytes();

/// Whether parameters take so much of a tile that they must lie evenly.
inline bool isCrowded(int64_t parameterBytes) {
  return parameterBytes > getAvailableBytes() / 4;
}

} // namespace tile::planner

#endif // TILE_PLANNER_GRAPH_H
