//===- Product.h - A node as a product of factors ---------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_PRODUCT_H
#define TILE_LIB_CONVERSION_LINALGTOMID_PRODUCT_H

#include "Graph.h"

#include <cmath>

namespace tile::importer {

struct Factor {
  Node *node;
  double power;
};

/// A number times powers of nodes, however those are ordered and grouped.
class Product {
public:
  Product(Graph &graph, Node *node, double power = 1) : graph(&graph) {
    multiply(node, power);
  }

  /// Multiplies by a power of `node`, which is split into its own factors.
  void multiply(Node *node, double power);

  /// The only factor, if it has this power.
  Node *getOnly(double power) const {
    return factors.size() == 1 && factors[0].power == power ? factors[0].node
                                                            : nullptr;
  }

  /// Whether the two agree but for the rounding of constants to `type`.
  bool equals(Product other, ScalarType type) const {
    for (auto [node, power] : factors)
      other.include(node, -power);
    double tolerance = type == ScalarType::F16 ? 5e-4 : 1e-6;
    return std::abs(other.coefficient / coefficient - 1) <= tolerance &&
           llvm::all_of(other.factors, [](Factor f) { return f.power == 0; });
  }

  double coefficient = 1;
  SmallVector<Factor, 4> factors;

private:
  void include(Node *node, double power) {
    for (Factor &factor : factors)
      if (graph->stripRounding(factor.node) == graph->stripRounding(node)) {
        factor.power += power;
        return;
      }
    factors.push_back({node, power});
  }

  Graph *graph;
  /// How many more nodes may be split.
  int budget = 32;
};

/// The Reduce by `op` whose results `node` repeats along the rows that they
/// came from, if any.
Node *getRowReduction(Graph &graph, Node *node, ScalarOp op);

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_PRODUCT_H
