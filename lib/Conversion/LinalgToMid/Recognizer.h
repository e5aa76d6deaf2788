//===- Recognizer.h - Finds what library kernels can compute ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_RECOGNIZER_H
#define TILE_LIB_CONVERSION_LINALGTOMID_RECOGNIZER_H

#include "Graph.h"

#include "llvm/ADT/StringMap.h"

namespace tile::importer {

/// Finds the nodes whose values a library kernel can compute.
class Recognizer {
public:
  /// With `narrow`, F32 values may be computed in F16.
  Recognizer(Graph &graph, bool narrow) : graph(graph), narrow(narrow) {}

  /// The kernel node that equals `node`, or else `node`.
  Node *recognize(Node *node);

private:
  bool mayBeHalf(Node *node) const {
    return node->type == ScalarType::F16 || (narrow && isFloat(node->type));
  }
  Node *matchHalfGemm(Node *node);
  Node *matchActivation(Node *node);
  Node *matchLayerNorm(Node *node);
  Node *matchScaledNorm(Node *scaled, Node *shift);
  Node *matchSoftmax(Node *node);
  Node *matchPlainSoftmax(Node *node, Node *&input);
  void extractScale(Node *&scores, double &scale);
  Node *matchKeyMask(Node *scores, int64_t width, double &scale);

  Graph &graph;
  bool narrow;
  /// Which activation, if any, each function seen so far is.
  llvm::StringMap<std::optional<int64_t>> verdicts;
};

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_RECOGNIZER_H
