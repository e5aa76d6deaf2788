//===- Hoisting.cpp - In which loop each value of a nest belongs ----------===//

#include "Hoisting.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;

Hoisting::Hoisting(mid::NestOp nest)
    : body(nest.getBody()), hoisted(nest.getNumLoops() + 1) {
  SmallVector<mid::StreamAttr> streams = nest.getStreams();
  for (auto [stream, argument] :
       llvm::zip(ArrayRef(streams).drop_front(nest.getOuts().size()),
                 body->getArguments()))
    depths[argument] = stream.getSteps().size();
  for (Value accumulator : nest.getAccumulators())
    depths[accumulator] = nest.getNumLoops();

  for (Operation &op : body->without_terminator()) {
    int depth = 0, height = 0;
    for (Value operand : op.getOperands())
      depth = std::max(depth, depths.lookup(operand));
    for (Value operand : op.getOperands())
      if (depths.lookup(operand) == depth)
        height = std::max(height, heights.lookup(operand) + 1);
    depths[op.getResult(0)] = depth;
    heights[op.getResult(0)] = height;
  }
}

LogicalResult Hoisting::use(ValueRange roots, int depth, ValueRange known) {
  DenseSet<Value> needed;
  auto need = [&](Value value, int userDepth) {
    if (llvm::is_contained(known, value))
      return;
    needed.insert(value);
    // A constant is made anew at each use.
    if (int own = depths.lookup(value);
        own < userDepth && !matchPattern(value, m_Constant()))
      hoisted[own].insert(value);
  };
  for (Value root : roots)
    need(root, depth);
  for (Operation &op : llvm::reverse(body->without_terminator()))
    if (Value result = op.getResult(0); needed.contains(result))
      for (Value operand : op.getOperands())
        need(operand, std::min(depth, depths.lookup(result)));
  used.insert_range(needed);
  return success(llvm::none_of(body->getArguments(), [&](Value argument) {
    return needed.contains(argument) && depths.lookup(argument) > depth;
  }));
}

FailureOr<Hoisting> Hoisting::analyze(mid::NestOp nest) {
  Hoisting hoisting(nest);
  int innermost = nest.getNumLoops();
  (void)hoisting.use(nest.getNextValues(), innermost);
  for (auto [stream, value] :
       llvm::zip(nest.getOuts(), nest.getOutputValues())) {
    int depth = stream.getSteps().size();
    ValueRange known = depth < innermost ? nest.getNextValues() : ValueRange();
    if (failed(hoisting.use(value, depth, known)))
      return nest.emitOpError(
          "stores an output after the reduction that depends on one point");
  }
  return hoisting;
}
