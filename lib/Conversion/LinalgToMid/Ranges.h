//===- Ranges.h - Keeps narrowed values within F16's range ------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_RANGES_H
#define TILE_LIB_CONVERSION_LINALGTOMID_RANGES_H

#include "Graph.h"

namespace tile::importer {

/// How many times larger than their terms F32 sums may have made each node.
class Gains {
public:
  explicit Gains(Graph &graph) : graph(graph) {}

  /// Takes in `node`, which `match` computes from nodes that were taken in.
  void add(Node *node, Node *match) { gains[node] = findGain(match); }
  /// Whether `node` may be too large for F16 although its terms are not.
  bool isLarge(Node *node) const;

private:
  bool sumsSquares(Node *gemm);
  double findGain(Node *node);

  Graph &graph;
  llvm::DenseMap<Node *, double> gains;
};

/// Converts to F16, and saturates the masks that a constant brought in.
Node *toHalf(Graph &graph, Node *node);
/// An activation is zero far below zero, so a mask of any size may saturate.
Node *activationInputToHalf(Graph &graph, Node *node);

/// Converts the input of a softmax, in rows of `width`, to F16. Only distances
/// from the row's maximum matter, and F16 holds those that count whatever the
/// masks were.
Node *scoresToHalf(Graph &graph, Node *scores, int64_t width);

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_RANGES_H
