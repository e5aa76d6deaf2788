//===- Recognizer.cpp - Finds what library kernels can compute ------------===//

#include "Recognizer.h"

using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

/// The kernels keep a row on few tiles. Wider rows might not fit there, and are
/// faster on the general path, which spreads them over the card.
constexpr int64_t kWidestRow = 16384;

Node *Recognizer::recognize(Node *node) {
  if (node->kind != Kind::Scalar || node->inFold || !mayBeHalf(node))
    return node;
  graph.location = node->location;
  for (auto match : {&Recognizer::matchHalfGemm, &Recognizer::matchLayerNorm,
                     &Recognizer::matchSoftmax, &Recognizer::matchActivation})
    if (Node *kernel = (this->*match)(node);
        kernel && kernel->width <= kWidestRow)
      return kernel;
  return node;
}

/// Frontends write an F16 product as an F32 one that is rounded at once, or as
/// soon as an F16 bias has been added.
Node *Recognizer::matchHalfGemm(Node *node) {
  if (!node->is(TruncF))
    return nullptr;
  Node *product = node->operands[0], *bias = nullptr;
  if (product->is(AddF)) {
    std::tie(product, bias) =
        std::pair(product->operands[0], product->operands[1]);
    if (bias->kind == Kind::Gemm)
      std::swap(product, bias);
  }
  auto isHalf = [](Node *operand) { return operand->type == ScalarType::F16; };
  if (product->kind != Kind::Gemm || !llvm::all_of(product->operands, isHalf) ||
      (bias && !isHalf(bias)))
    return nullptr;
  Definition gemm = *product;
  gemm.type = ScalarType::F16;
  product = graph.get(std::move(gemm));
  return bias ? graph.binary(AddF, product, bias) : product;
}
