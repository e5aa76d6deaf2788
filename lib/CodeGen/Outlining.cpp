//===- Outlining.cpp - A kernel around a scalar body ----------------------===//

#include "Outlining.h"

#include "tile/Conversion/MidToVector/NestShapes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tile;
using namespace tile::vectorizer;

/// Fills `block` with the requested stage of `source`. `numInputs` counts all
/// the inputs of the stage.
static void buildBody(OpBuilder &builder, Block &block,
                      const ScalarFunction &source,
                      const KernelRequest &request, size_t numInputs) {
  auto isKept = [&](size_t stream) { return request.kept >> stream & 1; };
  IRMapping values;
  auto addArgument = [&](Value value) {
    values.map(value, block.addArgument(value.getType(), value.getLoc()));
  };
  for (auto [index, value] : llvm::enumerate(source.sources))
    if (source.sources.size() - index <=
            static_cast<size_t>(request.shape.numScalars) ||
        isKept(source.outputs.size() + index))
      addArgument(value);
  llvm::for_each(source.accumulators, addArgument);

  // In the last stage, partial results take the place of the terms.
  builder.setInsertionPointToStart(&block);
  if (request.stage == Stage::Finish) {
    size_t position = numInputs - source.accumulators.size();
    for (auto [accumulation, accumulator] :
         llvm::zip(*source.accumulations, source.accumulators)) {
      Value partial = block.insertArgument(position++, accumulator.getType(),
                                           accumulator.getLoc());
      Operation *update = builder.insert(accumulation.op->clone());
      update->setOperands({values.lookup(accumulator), partial});
      values.map(accumulation.op->getResult(0), update->getResult(0));
    }
  }
  auto isAvailable = [&](Value value) { return values.contains(value); };
  for (Operation &op : source.body->without_terminator())
    if (!isAvailable(op.getResult(0)) &&
        llvm::all_of(op.getOperands(), isAvailable))
      builder.clone(op, values);

  SmallVector<Value> results;
  for (auto [index, output] : llvm::enumerate(source.outputs))
    if (isKept(index))
      results.push_back(output);
  if (request.stage == Stage::Partial)
    llvm::append_range(results, source.nextValues);
  llvm::append_range(results, source.nextValues);
  for (Value &result : results)
    result = values.lookup(result);
  mid::YieldOp::create(builder, block.getParent()->getLoc(), results);

  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (isOpTriviallyDead(&op))
      op.erase();
}

worker::KernelOp tile::outlineKernel(func::FuncOp function,
                                     const ComputationOptions &options,
                                     const KernelRequest &request) {
  ScalarFunction source(function);
  SmallVector<Attribute> initialValues = source.initialValues;
  if (request.stage == Stage::Partial)
    for (auto [initial, accumulation] :
         llvm::zip(initialValues, *source.accumulations))
      initial = accumulation.seed;
  size_t numOutputs = llvm::count_if(
      request.operands, [](const OperandRule &rule) { return rule.written; });
  size_t numInputs = request.operands.size() - numOutputs;

  Location location = function.getLoc();
  OpBuilder builder(location.getContext());
  auto kernel = worker::KernelOp::create(
      builder, location, options.label, options.label,
      getWords(request.shape).size(), request.operands, options.overflowToNaN);
  kernel.setCheck(options.check);
  builder.setInsertionPointToStart(kernel.getBody());
  builder.setInsertionPointToStart(
      worker::LaunchOp::create(builder, location).getBody());
  mid::NestOp nest = createNest(builder, location, request.shape, numOutputs,
                                numInputs, initialValues);
  buildBody(builder, nest.getRegion().emplaceBlock(), source, request,
            numInputs);
  // What only adds up F32 leaves the rounding, and its check, to the last
  // stage.
  auto roundsToHalf = [](Operation &op) {
    return llvm::any_of(op.getResultTypes(), llvm::IsaPred<Float16Type>);
  };
  if (request.stage == Stage::Partial &&
      options.check == worker::Check::OverflowFlag &&
      llvm::none_of(*nest.getBody(), roundsToHalf))
    kernel.setCheck(worker::Check::None);
  return kernel;
}
