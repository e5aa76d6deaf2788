//===- Importer.cpp - Blocks, calls and loops -----------------------------===//

#include "Importer.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

/// The most ops that a model may have once it is inlined and unrolled.
constexpr int64_t kMostOps = 200'000;
/// The most calls that may be open at once.
constexpr size_t kDeepestCall = 100;

FailureOr<SmallVector<Node *>> importer::importFunction(func::FuncOp entry,
                                                        Graph &graph) {
  return Importer(entry, graph).run();
}

FailureOr<Nodes> Importer::run() {
  Nodes arguments;
  for (Value argument : entry.getArguments())
    arguments.push_back(importSource(argument));
  return importBlock(entry.front(), arguments);
}

Node *Importer::lookUp(Value value) {
  Node *node = values.at(value);
  return isa<TensorType>(value.getType()) ? node
                                          : graph.splat(node, domain.size);
}

Nodes Importer::lookUp(ValueRange range) {
  return llvm::map_to_vector(range, [&](Value value) { return lookUp(value); });
}

FailureOr<Nodes> Importer::importBlock(Block &block,
                                       ArrayRef<Node *> arguments) {
  importedOps += block.getOperations().size();
  if (importedOps > kMostOps)
    return emitError(block.getParentOp()->getLoc())
           << "the model has more than " << kMostOps
           << " ops once its calls are inlined and its loops unrolled";
  for (auto [argument, node] : llvm::zip_equal(block.getArguments(), arguments))
    values[argument] = node;
  for (Operation &op : block.without_terminator()) {
    // Users know a linalg op by its own location, not by those in its body.
    llvm::SaveAndRestore location(
        graph.location, domain.indices.empty() ? op.getLoc() : graph.location);
    FailureOr<Nodes> results = importOp(&op);
    if (failed(results))
      return failure();
    for (auto [result, node] : llvm::zip_equal(op.getResults(), *results))
      values[result] = node;
  }
  return lookUp(block.back().getOperands());
}

FailureOr<Nodes> Importer::importOp(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return importCall(call);
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return importIf(branch);
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return importLoop(loop);
  if (auto check = dyn_cast<cf::AssertOp>(op)) {
    // The card cannot stop, so only what is known to fail now can be reported.
    if (lookUp(check.getArg())->isConstant(0) && !isConditional)
      return emitError(op->getLoc(), "assertion fails: ") << check.getMsg();
    return Nodes();
  }

  Nodes results;
  for (unsigned number = 0; number < op->getNumResults(); ++number) {
    FailureOr<Node *> result = failure();
    if (auto structured = dyn_cast<linalg::LinalgOp>(op))
      result = importResult(structured, number);
    else if (isa<tensor::TensorDialect>(op->getDialect()))
      result = importTensorOp(op);
    else
      result = importArithmetic(op);
    if (failed(result))
      return failure();
    results.push_back(*result);
  }
  return results;
}

FailureOr<Nodes> Importer::importCall(func::CallOp call) {
  auto callee =
      symbols.lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
  if (callee == entry || !activeCallees.insert(callee).second)
    return emitError(call.getLoc(), "recursive call");
  if (activeCallees.size() > kDeepestCall)
    return emitError(call.getLoc())
           << "calls are nested more than " << kDeepestCall << " deep";
  FailureOr<Nodes> results =
      importBlock(callee.front(), lookUp(call.getOperands()));
  activeCallees.erase(callee);
  return results;
}

/// Nothing traps or has an effect, so both branches can be computed.
FailureOr<Nodes> Importer::importIf(scf::IfOp branch) {
  if (branch.getNumResults() == 0)
    return Nodes();
  Node *condition = lookUp(branch.getCondition());
  if (condition->kind == Kind::Constant)
    return importBlock(
        condition->integer ? *branch.thenBlock() : *branch.elseBlock(), {});
  llvm::SaveAndRestore scope(isConditional, true);
  FailureOr<Nodes> yes = importBlock(*branch.thenBlock(), {});
  FailureOr<Nodes> no =
      failed(yes) ? yes : importBlock(*branch.elseBlock(), {});
  if (failed(no))
    return failure();
  for (auto [result, other] : llvm::zip_equal(*yes, *no))
    result = graph.select(graph.splat(condition, result->size), result, other);
  return yes;
}

FailureOr<Nodes> Importer::importLoop(scf::ForOp loop) {
  Nodes bounds = lookUp(loop->getOperands().take_front(3));
  ScalarType counter = bounds[0]->type;
  for (Node *&bound : bounds)
    if (loop.getUnsignedCmp() && bound->type != ScalarType::I64)
      bound = graph.scalar(ScalarOp::ExtUI, ScalarType::I64, bound);
  auto isKnown = [&](Node *bound) {
    return bound->kind == Kind::Constant && llvm::isInt<62>(bound->integer) &&
           (bound->integer >= 0 || !loop.getUnsignedCmp());
  };
  if (!llvm::all_of(bounds, isKnown) || bounds[2]->integer <= 0)
    return emitError(loop.getLoc(),
                     "a loop needs constant bounds and a positive step");
  int64_t first = bounds[0]->integer, end = bounds[1]->integer,
          step = bounds[2]->integer;
  if (first == 0 && step == 1 && suitsRepeat(loop, end))
    return importRepeat(loop, end);

  FailureOr<Nodes> carried = lookUp(loop.getInitArgs());
  for (int64_t at = first; at < end && succeeded(carried); at += step) {
    carried->insert(carried->begin(), graph.integer(counter, 1, at));
    carried = importBlock(*loop.getBody(), Nodes(*carried));
  }
  return carried;
}

/// Whether the loop uses its counter only to take members of parameters.
bool Importer::suitsRepeat(scf::ForOp loop, int64_t count) {
  auto takesMember = [&](OpOperand &use) {
    auto slice = dyn_cast<tensor::ExtractSliceOp>(use.getOwner());
    return slice && slice->getNumOperands() == 2 && slice.isDynamicOffset(0) &&
           slice.getStaticSize(0) == 1 &&
           slice.getSourceType().getDimSize(0) >= count &&
           loop.isDefinedOutsideOfLoop(slice.getSource()) &&
           lookUp(slice.getSource())->isParameter;
  };
  return !repeated && count > 1 && count <= INT32_MAX &&
         loop.getNumResults() > 0 &&
         llvm::all_of(loop.getResultTypes(), llvm::IsaPred<TensorType>) &&
         llvm::all_of(loop.getInductionVar().getUses(), takesMember);
}

FailureOr<Nodes> Importer::importRepeat(scf::ForOp loop, int64_t count) {
  llvm::SaveAndRestore scope(repeated, loop);
  memberTag = graph.getFreshTag();
  // Slices take their source from a Member, so the counter stays at zero.
  Nodes arguments = {graph.integer(ScalarType::I64, 1, 0)};
  for (Value value : loop.getInitArgs())
    arguments.push_back(graph.get({.kind = Kind::Carried,
                                   .type = *getComputeType(value.getType()),
                                   .size = getNumElements(getShapeOf(value)),
                                   .tag = graph.getFreshTag(),
                                   .shape = Shape(getShapeOf(value))}));
  FailureOr<Nodes> next = importBlock(*loop.getBody(), arguments);
  if (failed(next))
    return failure();

  ArrayRef<Node *> carried = ArrayRef(arguments).drop_front();
  Definition repeat{.kind = Kind::Repeat, .integer = count};
  llvm::append_range(repeat.operands, lookUp(loop.getInitArgs()));
  llvm::append_range(repeat.operands, *next);
  llvm::append_range(repeat.operands, carried);
  Nodes results;
  for (auto [number, node] : llvm::enumerate(carried))
    results.push_back(graph.get({.kind = Kind::Result,
                                 .type = node->type,
                                 .size = node->size,
                                 .operands = {graph.get(repeat)},
                                 .integer = int64_t(number)}));
  return results;
}
