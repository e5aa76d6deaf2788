//===- Recognizer.cpp - Finds what tuned kernels can compute --------------===//

#include "Recognizer.h"

using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

Node *Recognizer::recognize(Node *node) {
  if (node->kind != Kind::Scalar || node->inFold || !mayBeHalf(node))
    return node;
  graph.location = node->location;
  for (auto match : {&Recognizer::matchHalfGemm, &Recognizer::matchLayerNorm,
                     &Recognizer::matchSoftmax, &Recognizer::matchGelu})
    if (Node *kernel = (this->*match)(node))
      return kernel;
  return node;
}

/// Frontends write an F16 product as an F32 one that is rounded at once.
Node *Recognizer::matchHalfGemm(Node *node) {
  if (!node->is(TruncF) || node->operands[0]->kind != Kind::Gemm)
    return nullptr;
  Definition gemm = *node->operands[0];
  gemm.type = ScalarType::F16;
  return mayBeHalf(gemm.operands[0]) && mayBeHalf(gemm.operands[1])
             ? graph.get(std::move(gemm))
             : nullptr;
}
