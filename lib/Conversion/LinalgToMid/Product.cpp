//===- Product.cpp - A node as a product of factors -----------------------===//

#include "Product.h"

using namespace tile;
using namespace tile::importer;
using enum ScalarOp;

void Product::multiply(Node *node, double power) {
  if (node->kind == Kind::Constant) {
    coefficient *= std::pow(node->real, power);
    return;
  }
  auto [op, operands] = budget-- > 0 ? graph->decompose(node) : Term();
  if (op == MulF || op == DivF) {
    multiply(operands[0], power);
    multiply(operands[1], op == MulF ? power : -power);
  } else if (op == Sqrt || op == Rsqrt) {
    include(operands[0], op == Sqrt ? power / 2 : -power / 2);
  } else if (op == PowF && operands[1]->kind == Kind::Constant) {
    include(operands[0], power * operands[1]->real);
  } else {
    include(node, power);
  }
}

Node *importer::getRowReduction(Graph &graph, Node *node, ScalarOp op) {
  node = graph.stripRounding(node);
  Node *total = node->kind == Kind::Strided ? node->operands[0] : node;
  bool reduces = total->kind == Kind::Reduce && total->op == op;
  return reduces && graph.stretch(total, total->width) == node ? total
                                                               : nullptr;
}
