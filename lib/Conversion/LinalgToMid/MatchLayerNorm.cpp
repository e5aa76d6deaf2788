//===- MatchLayerNorm.cpp - Knows a layernorm by its factors --------------===//

#include "Product.h"
#include "Recognizer.h"

#include <cmath>

using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

/// The product whose mean along each row is `node`. Sets `width` if it is 0.
static std::optional<Product> getAveraged(Graph &graph, Node *node,
                                          int64_t &width) {
  Product mean(graph, node);
  Node *sum =
      mean.getOnly(1) ? getRowReduction(graph, mean.getOnly(1), AddF) : nullptr;
  if (!sum || (width != 0 && width != sum->width))
    return std::nullopt;
  width = sum->width;
  Product averaged(graph, sum->operands[0]);
  averaged.coefficient *= mean.coefficient * double(width);
  return averaged;
}

/// If `node` is `op` of a constant and another value, replaces it by the other
/// value and returns the constant.
static Node *peelConstant(Graph &graph, Node *&node, ScalarOp op) {
  Term term = graph.decompose(node);
  for (int side : {0, 1})
    if (term.op == op && term.operands[side]->kind == Kind::Constant) {
      node = term.operands[1 - side];
      return term.operands[side];
    }
  return nullptr;
}

/// The kernel takes rows whose width is a multiple of this.
constexpr int64_t kLayerNormGrain = 4;

static bool isMeanOf(Graph &graph, Node *node, Node *x, double power,
                     int64_t &width) {
  std::optional<Product> averaged = getAveraged(graph, node, width);
  return averaged && averaged->equals(Product(graph, x, power), x->type);
}

/// The `x` of `x - mean(x)`.
static Node *getCentred(Graph &graph, Node *node, int64_t &width) {
  auto [op, operands] = graph.decompose(node);
  return op == SubF && isMeanOf(graph, operands[1], operands[0], 1, width)
             ? operands[0]
             : nullptr;
}

static bool isVarianceOf(Graph &graph, Node *node, Node *x, int64_t width) {
  for (ScalarOp maximum : {MaximumF, MaxNumF}) {
    Node *inner = node, *bound = peelConstant(graph, inner, maximum);
    if (bound && bound->isConstant(0))
      node = inner;
  }
  if (auto [op, operands] = graph.decompose(node); op == SubF) {
    // mean(x^2) - mean(x)^2
    Product square(graph, operands[1]);
    Node *sum = square.getOnly(2)
                    ? getRowReduction(graph, square.getOnly(2), AddF)
                    : nullptr;
    if (!sum || sum->width != width)
      return false;
    Product averaged(graph, sum->operands[0]);
    averaged.coefficient *= std::sqrt(square.coefficient) * double(width);
    return averaged.equals(Product(graph, x), x->type) &&
           isMeanOf(graph, operands[0], x, 2, width);
  }
  std::optional<Product> square = getAveraged(graph, node, width);
  Node *deviation = square ? square->getOnly(2) : nullptr;
  Node *centred = deviation ? getCentred(graph, deviation, width) : nullptr;
  return centred && graph.stripRounding(centred) == graph.stripRounding(x) &&
         square->equals(Product(graph, deviation, 2), x->type);
}

/// Matches `(x - mean) / sqrt(variance + epsilon) * scale + shift`.
Node *Recognizer::matchScaledNorm(Node *scaled, Node *shift) {
  Product product(graph, scaled);
  Node *x = nullptr, *variance = nullptr;
  int64_t width = 0;
  SmallVector<Node *> scales;
  for (auto [node, power] : product.factors) {
    int64_t found = 0;
    if (power == -0.5 && !variance)
      variance = node;
    else if (power != 1)
      return nullptr;
    else if (Node *centred = x ? nullptr : getCentred(graph, node, found))
      std::tie(x, width) = std::pair(centred, found);
    else
      scales.push_back(node);
  }
  if (!x || !variance || !mayBeHalf(x) || width % kLayerNormGrain != 0)
    return nullptr;
  Node *addend = peelConstant(graph, variance, AddF);
  float epsilon = addend ? addend->real : 0;
  auto isRow = [&](Node *node) { return isUniform(node, width, node->size); };
  if (!std::isfinite(epsilon) || epsilon < 0 || !isRow(shift) ||
      !llvm::all_of(scales, isRow) || !isVarianceOf(graph, variance, x, width))
    return nullptr;

  Node *scale = graph.real(ScalarType::F32, width, product.coefficient);
  for (Node *factor : scales)
    scale = graph.binary(MulF, scale, graph.takeFront(factor, width));
  return graph.get({.kind = Kind::LayerNorm,
                    .type = ScalarType::F16,
                    .size = x->size,
                    .operands = {x, scale, graph.takeFront(shift, width)},
                    .width = width,
                    .real = epsilon});
}

Node *Recognizer::matchLayerNorm(Node *node) {
  auto [op, operands] = graph.decompose(node);
  if (op != AddF)
    return matchScaledNorm(node, graph.real(ScalarType::F16, node->size, 0));
  Node *norm = matchScaledNorm(operands[0], operands[1]);
  return norm ? norm : matchScaledNorm(operands[1], operands[0]);
}
