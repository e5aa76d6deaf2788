//===- ImportLinalg.cpp - Structured ops ----------------------------------===//

#include "Importer.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::importer;

std::optional<SmallVector<unsigned>>
importer::getResultLoops(linalg::LinalgOp op, OpOperand &output) {
  AffineMap map = op.getMatchingIndexingMap(&output);
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    return std::nullopt;
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  SmallVector<unsigned> loops;
  for (auto [result, extent] :
       llvm::zip(map.getResults(), op.getShape(&output))) {
    auto loop = dyn_cast<AffineDimExpr>(result);
    if (extent != (loop ? ranges[loop.getPosition()] : 1))
      return std::nullopt;
    if (loop)
      loops.push_back(loop.getPosition());
  }
  return loops;
}

FailureOr<Nodes> Importer::importBody(linalg::LinalgOp op,
                                      ArrayRef<Node *> operands) {
  Block &body = *op.getBlock();
  return importBlock(body, operands.take_front(body.getNumArguments()));
}

FailureOr<Node *> Importer::importResult(linalg::LinalgOp op, unsigned result) {
  // The result's loops go outside, in its order, and the reduced ones inside.
  OpOperand &output = *op.getDpsInitOperand(result);
  SetVector<unsigned> order(llvm::from_range, *getResultLoops(op, output));
  bool reduces = order.size() < op.getNumLoops();
  order.insert_range(llvm::seq(op.getNumLoops()));
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  Shape shape = llvm::map_to_vector<6>(
      order, [&](unsigned loop) { return ranges[loop]; });

  llvm::SaveAndRestore scope(domain,
                             {getNumElements(shape), Nodes(shape.size()),
                              reduces && op.getNumDpsInputs() == 2});
  for (auto [loop, index] : llvm::zip_equal(order, getIndices(shape)))
    domain.indices[loop] = index;

  Nodes operands;
  for (OpOperand &operand : op->getOpOperands()) {
    Nodes indices;
    for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults())
      indices.push_back(evaluate(index, domain.indices, {}, domain.size));
    operands.push_back(read(operand.get(), indices, domain.size));
  }
  if (reduces)
    return importReduction(op, result, operands,
                           domain.size / getNumElements(op.getShape(&output)));
  FailureOr<Nodes> results = importBody(op, operands);
  if (failed(results))
    return failure();
  return (*results)[result];
}

/// What `next` combines with `accumulator`, if that is all it does.
static Node *getContribution(Graph &graph, Node *next, Node *accumulator) {
  if (next->kind != Kind::Scalar || !graph.getNeutral(next->op, next->type, 1))
    return nullptr;
  Node *lhs = next->operands[0], *rhs = next->operands[1];
  if (rhs == accumulator)
    std::swap(lhs, rhs);
  return lhs == accumulator && !rhs->inFold ? rhs : nullptr;
}

static Spelling getSpelling(linalg::LinalgOp op) {
  if (isa<linalg::MatmulOp, linalg::BatchMatmulOp>(op))
    return Spelling::Matmul;
  return op.getNumDpsInputs() == 2 ? Spelling::OneOp : Spelling::SumOfProducts;
}

/// A Fold with accumulator `result` first, and then the others that it needs.
static Node *buildFold(Graph &graph, ArrayRef<Node *> accumulators,
                       ArrayRef<Node *> next, unsigned result, int64_t width) {
  SetVector<unsigned> needed;
  needed.insert(result);
  for (size_t done = 0; done < needed.size(); ++done)
    for (Node *node :
         collect(next[needed[done]], [](Node *node) { return node->inFold; }))
      if (node->kind == Kind::Accumulator)
        needed.insert(llvm::find(accumulators, node) - accumulators.begin());
  Node *first = accumulators[result];
  Definition fold{.kind = Kind::Fold,
                  .type = first->type,
                  .size = first->size / width,
                  .width = width};
  for (ArrayRef<Node *> list : {next, accumulators})
    for (unsigned number : needed)
      fold.operands.push_back(list[number]);
  return graph.get(std::move(fold));
}

FailureOr<Node *> Importer::importReduction(linalg::LinalgOp op,
                                            unsigned result, Nodes operands,
                                            int64_t width) {
  MutableArrayRef<Node *> state(operands.end() - op.getNumDpsInits(),
                                operands.end());
  Nodes initials;
  for (auto [node, output] : llvm::zip_equal(state, op.getDpsInits())) {
    Node *initial = initials.emplace_back(resolveSplat(node));
    bool known = initial->kind == Kind::Constant;
    node = graph.get({.kind = Kind::Accumulator,
                      .type = *getComputeType(output.getType()),
                      .size = domain.size,
                      .integer = known ? initial->integer : 0,
                      .real = known ? initial->real : 0,
                      .tag = graph.getFreshTag()});
  }
  Nodes accumulators(state.begin(), state.end());
  FailureOr<Nodes> next = importBody(op, operands);
  if (failed(next))
    return failure();

  ScalarType type = state[result]->type;
  Node *step = (*next)[result];
  // A sum accumulates in F32, however its steps are rounded.
  if (step->is(ScalarOp::TruncF) && step->operands[0]->is(ScalarOp::AddF) &&
      step->type == type)
    step = step->operands[0];
  Node *contribution = getContribution(graph, step, state[result]);
  Node *initial = graph.takeColumn(initials[result], width);
  bool mayStayNaN = skipsNaN(step->op) && (initial->kind != Kind::Constant ||
                                           std::isnan(initial->real));
  if (contribution && !mayStayNaN) {
    if (step->op == ScalarOp::AddF)
      if (Node *product = buildContraction(graph, contribution, width, initial,
                                           type, getSpelling(op)))
        return product;
    Node *total = graph.reduce(step->op, contribution, width);
    total =
        graph.scalar(step->op, std::max(type, total->type), {total, initial});
    return graph.convert(total, std::min(type, total->type));
  }

  // Accumulators start at constants, so other starts enter in the first step.
  Node *isFirst = graph.compare(
      ScalarOp::CmpIEQ,
      graph.iota(Strides::digit({domain.size / width, width}, 1)), 0);
  for (auto [node, start] : llvm::zip_equal(state, initials))
    if (start->kind != Kind::Constant)
      node = graph.select(isFirst, start, node);
  next = importBody(op, operands);
  if (failed(next))
    return failure();
  return buildFold(graph, accumulators, *next, result, width);
}
