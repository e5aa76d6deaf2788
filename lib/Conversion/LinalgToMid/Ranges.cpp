//===- Ranges.cpp - Keeps narrowed values within F16's range --------------===//

#include "Ranges.h"

#include "Product.h"
#include "Stages.h"

#include "tile/Target/Layout/FloatFormats.h"

using namespace tile;
using namespace tile::importer;
using enum ScalarType;

/// A mean has a gain of 1 but for rounding, and the shortest sum one of 2.
constexpr double kLargestNarrowGain = 1.5;

bool Gains::isLarge(Node *node) const {
  return gains.lookup(node) > kLargestNarrowGain;
}

/// Whether `gemm` multiplies squares by a vector, or a vector by itself.
bool Gains::sumsSquares(Node *gemm) {
  Node *lhs = gemm->operands[0], *rhs = gemm->operands[1];
  bool oneRow = gemm->shape[1] == 1, oneColumn = gemm->shape[3] == 1;
  return (oneColumn && Product(graph, lhs).getOnly(2)) ||
         (oneRow && Product(graph, rhs).getOnly(2)) ||
         (oneRow && oneColumn && lhs == rhs);
}

/// Zero if no sum shows in the size of `node`.
double Gains::findGain(Node *node) {
  using enum ScalarOp;
  if (node->type != F32 || node->operands.empty())
    return 0;
  double gain = 0;
  for (Node *operand : node->operands)
    gain = std::max(gain, gains.lookup(operand));
  Node *first = node->operands.front(), *last = node->operands.back();
  if (node->isView() || node->kind == Kind::Gather)
    return gain;
  if (node->kind == Kind::Gemm)
    return sumsSquares(node) ? double(node->shape[2]) : gain;
  if (node->kind == Kind::Reduce) {
    // Weights set the size of their sum, as they do in a GEMM.
    bool weighted =
        first->is(MulF) && llvm::any_of(first->operands, [](Node *factor) {
          return factor->isParameter;
        });
    return node->op == AddF && !weighted
               ? double(node->width) * std::max(gain, 1.0)
               : gain;
  }
  if (node->is(DivF))
    return last->kind == Kind::Constant ? gain / std::abs(last->real) : 0;
  if (node->is(MulF)) {
    for (Node *factor : node->operands)
      if (factor->kind == Kind::Constant)
        gain *= std::abs(factor->real);
    return gain;
  }
  bool keepsSize = llvm::is_contained(
      {AddF, SubF, NegF, AbsF, MaximumF, MaxNumF, MinimumF, MinNumF, Select},
      node->op);
  return keepsSize ? gain : 0;
}

static Node *saturate(Graph &graph, Node *node) {
  Node *low = graph.real(F32, node->size, -kLargestF16);
  Node *high = graph.real(F32, node->size, kLargestF16);
  return graph.binary(ScalarOp::MinimumF,
                      graph.binary(ScalarOp::MaximumF, node, low), high);
}

Node *importer::toHalf(Graph &graph, Node *node) {
  if (node->fromHuge) {
    Node *isMask =
        graph.scalar(ScalarOp::CmpFOLE, I1,
                     {node, graph.real(F32, node->size, kHighestMask)});
    node =
        graph.select(isMask, graph.real(F32, node->size, -kLargestF16), node);
  }
  return graph.convert(node, F16);
}

Node *importer::activationInputToHalf(Graph &graph, Node *node) {
  if (node->fromHuge)
    node = graph.binary(ScalarOp::MaximumF, node,
                        graph.real(F32, node->size, -kLargestF16));
  return graph.convert(node, F16);
}

/// Whether `scores` are F16 values, perhaps scaled down, of which a mask
/// replaces some by one number. Saturating that number keeps the order of a
/// row.
static bool isPlainlyMasked(Graph &graph, Node *scores, int64_t width) {
  Term term = graph.decompose(scores);
  if (term.op != ScalarOp::Select)
    return false;
  Node *kept = term.operands[1], *fill = term.operands[2];
  if (isUniform(kept, 1, width))
    std::swap(kept, fill);
  Product product(graph, kept);
  Node *only = product.getOnly(1);
  return only && only->type == F16 && std::abs(product.coefficient) <= 1 &&
         isUniform(fill, 1, width);
}

Node *importer::scoresToHalf(Graph &graph, Node *scores, int64_t width) {
  Node *root = scores;
  while (root->isView())
    root = root->operands[0];
  if (scores->type == F16 || root->kind == Kind::Source)
    return toHalf(graph, scores);
  if (isPlainlyMasked(graph, scores, width))
    return graph.convert(saturate(graph, scores), F16);
  Node *top = graph.stretch(
      reduceInStages(graph, ScalarOp::MaximumF, scores, width), width);
  return graph.convert(
      saturate(graph, graph.binary(ScalarOp::SubF, scores, top)), F16);
}
