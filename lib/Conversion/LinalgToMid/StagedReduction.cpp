//===- StagedReduction.cpp - Spreads long reductions over the workers -----===//

#include "Stages.h"

#include "tile/Target/Machine/Machine.h"

using namespace tile;
using namespace tile::importer;

/// A further stage of a reduction costs about as much as this many elements.
constexpr int64_t kShortestRun = 24;

/// Lengthens each run of `width` with elements that `op` ignores.
static Node *padRuns(Graph &graph, ScalarOp op, Node *operand, int64_t width,
                     int64_t wider) {
  int64_t rows = operand->size / width, size = rows * wider;
  Node *row = graph.iota(Strides::digit({rows, wider}, 0));
  Node *column = graph.iota(Strides::digit({rows, wider}, 1));
  Node *padded = graph.read(operand, {rows, width}, {row, column}, size);
  Node *neutral = graph.getNeutral(op, operand->type, size);
  if (neutral->isConstant(0))
    return padded;
  return graph.select(graph.compare(ScalarOp::CmpISLT, column, width), padded,
                      neutral);
}

Node *importer::reduceInStages(Graph &graph, ScalarOp op, Node *operand,
                               int64_t width) {
  int64_t ideal =
      std::max(kShortestRun, operand->size / (kNumTiles * kNumWorkers));
  if (width <= 2 * ideal)
    return graph.reduce(op, operand, width);
  int64_t run = 2 * ideal;
  while (run >= ideal / 2 && width % run != 0)
    --run;
  if (run < ideal / 2) {
    run = ideal;
    operand = padRuns(graph, op, operand, width, llvm::alignTo(width, run));
  }
  return reduceInStages(graph, op, graph.reduce(op, operand, run),
                        llvm::divideCeil(width, run));
}
