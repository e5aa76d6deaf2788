//===- Concatenator.h - Joins tensors along a dimension ---------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_CONCATENATOR_H
#define TILE_LIB_CONVERSION_LINALGTOMID_CONCATENATOR_H

#include "Graph.h"

namespace tile::importer {

class Concatenator {
public:
  explicit Concatenator(Graph &graph) : graph(graph) {}

  /// The tensor of the given shape that has `parts` one after another along
  /// `dim`.
  Node *join(ArrayRef<Node *> parts, ArrayRef<int64_t> shape, size_t dim);

  /// Notes that `result` is `whole` with `part` written over a box of it.
  /// Returns `result`, or a cheaper equal if many parts have now filled it.
  Node *noteInsertion(Node *result, Node *whole, ArrayRef<int64_t> shape,
                      Node *part, ArrayRef<int64_t> offsets,
                      ArrayRef<int64_t> sizes);

private:
  /// A part that spans every dimension but `dim`.
  struct Slab {
    Node *part;
    ArrayRef<int64_t> shape;
    size_t dim;
    int64_t begin, end;
    const Slab *previous;
    /// The elements of this slab and those before it.
    int64_t written;
  };

  Graph &graph;
  std::deque<Slab> slabs;
  llvm::DenseMap<Node *, const Slab *> lastSlabs;
};

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_CONCATENATOR_H
