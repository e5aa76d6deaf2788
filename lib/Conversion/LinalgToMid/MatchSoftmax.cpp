//===- MatchSoftmax.cpp - Knows a softmax by its factors ------------------===//

#include "Product.h"
#include "Recognizer.h"

#include <cmath>
#include <numbers>

using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

/// The kernel rounds its scale to F16, and the scale must take a saturated mask
/// to where the exponential is zero.
static bool isUsableScale(double scale) {
  return scale >= 0x1p-8 && scale <= 0x1p8;
}

/// Whether `node` is a product, perhaps with a bias, which narrowing keeps in
/// F16 whatever reads it.
static bool isProjection(Node *node) {
  auto getRoot = [](Node *viewed) {
    while (viewed->isView())
      viewed = viewed->operands[0];
    return viewed;
  };
  auto isGemm = [&](Node *term) { return getRoot(term)->kind == Kind::Gemm; };
  return isGemm(node) || (getRoot(node)->is(AddF) &&
                          llvm::any_of(getRoot(node)->operands, isGemm));
}

static bool isProduct(Node *node) {
  while (node->kind == Kind::Strided || node->isCast())
    node = node->operands[0];
  return node->kind == Kind::Gemm;
}

/// Multiplies before rearranging, where that needs no exchange of its own.
static Node *multiply(Graph &graph, Node *node, double factor) {
  if (node->kind == Kind::Strided && node->operands[0]->size <= node->size)
    return graph.view(multiply(graph, node->operands[0], factor), node->access);
  return graph.binary(MulF, node, graph.real(node->type, node->size, factor));
}

/// Factors below 1 keep a product in range, so they must stay before it. But
/// one map can apply both, as PyTorch gives queries and keys one each.
static void joinFactors(Graph &graph, Definition &gemm) {
  double factor = 1;
  for (Node *&operand : gemm.operands) {
    Product product(graph, operand);
    Node *only = product.getOnly(1);
    if (only && isProjection(only) && product.coefficient < 1 &&
        isUsableScale(factor * product.coefficient)) {
      factor *= product.coefficient;
      operand = only;
    }
  }
  if (factor != 1)
    gemm.operands[0] = multiply(graph, gemm.operands[0], factor);
}

/// Moves constant factors of `scores` into `scale`, and those of the matrices
/// that it is the product of if that makes the product no larger.
void Recognizer::extractScale(Node *&scores, double &scale) {
  auto extract = [&](Node *&node, double least) {
    Product product(graph, node);
    Node *only = product.getOnly(1);
    if (only && mayBeHalf(only) && product.coefficient >= least &&
        isUsableScale(scale * product.coefficient)) {
      scale *= product.coefficient;
      node = only;
    }
  };
  extract(scores, 0);
  if (scores->kind != Kind::Gemm)
    return;
  Definition gemm = *scores;
  for (Node *&operand : gemm.operands)
    extract(operand, 1);
  if (narrow)
    joinFactors(graph, gemm);
  scores = graph.get(std::move(gemm));
}

/// Matches a product plus a mask that all queries share. The mask is small, so
/// it is cheap to bring it into a range where an F16 add is safe and accurate.
Node *Recognizer::matchKeyMask(Node *scores, int64_t width, double &scale) {
  auto [op, operands] = graph.decompose(scores);
  auto isKeyMask = [&](Node *node) {
    Index places = node->access.getBroadcastBoundaries();
    return !places.empty() && places[places.size() - 2] == width;
  };
  if (op != AddF)
    return nullptr;
  Node *raw = operands[0], *mask = operands[1];
  if (isKeyMask(raw))
    std::swap(raw, mask);
  double total = scale;
  extractScale(raw, total);
  // Other scores may hold a second mask, which hides the keys that this one
  // favours. A parameter here is a bias, which is added as any other tensor is.
  if (!isProduct(raw) || !mayBeHalf(raw) || !isKeyMask(mask) ||
      mask->isParameter)
    return nullptr;

  auto constant = [&](double value) {
    return graph.real(ScalarType::F32, mask->size, value);
  };
  Node *top = graph.stretch(graph.reduce(MaximumF, mask, width), width);
  mask = graph.binary(MulF, graph.scalar(SubF, ScalarType::F32, {mask, top}),
                      constant(scale / total));
  // A row of -inf hides nothing. What F16 cannot hold becomes -inf, as a large
  // score would show through any finite number.
  Node *hidesAll =
      graph.scalar(CmpFOEQ, ScalarType::I1, {top, constant(-INFINITY)});
  mask =
      graph.convert(graph.select(hidesAll, constant(0), mask), ScalarType::F16);
  scale = total;
  return graph.get({Kind::Add, ScalarType::F16, raw->size, {raw, mask}});
}

/// Matches `exp(x) / sum(exp(x))`. Subtracting one number from a whole row of
/// `x` changes nothing, so it does not matter whether that is the maximum. Sets
/// `input` to what it is subtracted from.
Node *Recognizer::matchPlainSoftmax(Node *node, Node *&input) {
  Product product(graph, node);
  if (product.coefficient != 1 || product.factors.size() != 2)
    return nullptr;
  auto [power, total] = std::minmax(
      product.factors[0], product.factors[1],
      [](const Factor &a, const Factor &b) { return a.power > b.power; });
  Node *sum = getRowReduction(graph, total.node, AddF);
  auto [op, operands] = graph.decompose(power.node);
  if (power.power != 1 || total.power != -1 || (op != Exp && op != Exp2) ||
      !sum ||
      graph.stripRounding(sum->operands[0]) != graph.stripRounding(power.node))
    return nullptr;

  int64_t width = sum->width;
  double scale = op == Exp ? 1 : std::numbers::ln2;
  Node *scores = operands[0];
  extractScale(scores, scale);
  if (Term term = graph.decompose(scores);
      term.op == SubF && isUniform(term.operands[1], 1, width))
    scores = term.operands[0];
  input = scores;
  extractScale(scores, scale);
  if (Node *masked = matchKeyMask(scores, width, scale))
    scores = masked;
  if (!mayBeHalf(scores))
    return nullptr;
  Node *values = graph.get({.kind = Kind::SoftmaxExp,
                            .type = ScalarType::F16,
                            .size = node->size,
                            .operands = {scores},
                            .width = width,
                            .real = float(scale)});
  return graph.get({.kind = Kind::SoftmaxDivide,
                    .type = ScalarType::F16,
                    .size = node->size,
                    .operands = {values},
                    .width = width});
}

/// Whether `node` says, in each place of a row, that all of `x` there is -inf.
static bool isRowHidden(Graph &graph, Node *node, Node *x) {
  Node *all = getRowReduction(graph, node, AndI);
  Term test = all ? graph.decompose(all->operands[0]) : Term();
  return test.op == CmpFOEQ && test.operands[1]->isConstant(-INFINITY) &&
         graph.stripRounding(test.operands[0]) == graph.stripRounding(x);
}

/// PyTorch's attention gives zeros for a row of -inf. A product has no such
/// row, and with a mask of keys only a sequence without any key has.
Node *Recognizer::matchSoftmax(Node *node) {
  Node *input = nullptr;
  auto [op, operands] = graph.decompose(node);
  if (op != Select)
    return matchPlainSoftmax(node, input);
  Node *softmax = matchPlainSoftmax(operands[2], input);
  if (!softmax || !operands[1]->isConstant(0) ||
      !isRowHidden(graph, operands[0], input) ||
      !isUniform(operands[0], 1, softmax->width))
    return nullptr;
  Kind scores = graph.stripRounding(softmax->operands[0]->operands[0])->kind;
  return scores == Kind::Gemm || scores == Kind::Add ? softmax : nullptr;
}
