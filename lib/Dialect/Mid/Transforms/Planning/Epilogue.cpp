//===- Epilogue.cpp - Work that joins another's kernel --------------------===//

#include "tile/Dialect/Mid/Transforms/Epilogue.h"

#include "Models/WindowModels.h"

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Dialect/Mid/Transforms/OpKernels.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace tile::planner;

bool mid::takesEpilogue(Operation *op) {
  if (auto pool = dyn_cast<BoxPoolOp>(op))
    return isOneSweep(pool);
  auto sum = dyn_cast<ReduceScatterOp>(op);
  if (!sum)
    return isa<Fusible>(op) &&
           getForm(op->getResult(0)).layout.replicas.size() == 1;
  // A gather's slices are merged as bits.
  return sum.getSource().getType().getDimSize(0) > 1 &&
         !sum.getSource().getDefiningOp<PartialGatherOp>();
}

bool mid::canBeEpilogue(Operation *op) {
  auto fusible = dyn_cast<Fusible>(op);
  return fusible && fusible.isElementwise();
}

Epilogue::Epilogue(ArrayRef<Operation *> chain, OpKernels &kernels)
    : kernels(kernels), isDotProduct(isa<GemmOp>(chain.front())),
      zeroPadding(getForm(chain.back()->getResult(0)).layout.zeroPadding) {
  for (auto [previous, op] : llvm::zip(chain, chain.drop_front())) {
    Step &step = steps.emplace_back(cast<Fusible>(op).getSweeper(kernels));
    for (OpOperand &operand : op->getOpOperands()) {
      if (operand.get().getDefiningOp() == previous)
        step.fed = operand.getOperandNumber();
      else
        operands.push_back(operand.get());
    }
  }
}

/// Lets `nest` also walk what `next` does, but for its input `fed`. Those
/// inputs become the buffers from `buffer` on.
static void join(Nest &nest, Nest next, unsigned fed, int &buffer) {
  next.inputs.erase(next.inputs.begin() + fed);
  for (Walk &input : next.inputs)
    input.place.buffer = buffer++;
  // The reductions move none of them.
  for (Walk &walk : llvm::concat<Walk>(next.outputs, next.inputs))
    walk.strides.resize(nest.extents.size());
  for (Counter &counter : next.counters)
    counter.steps.resize(nest.extents.size());

  nest.outputs = next.outputs;
  nest.inputs.insert(nest.inputs.begin(), next.inputs.begin(),
                     next.inputs.end());
  nest.counters.append(next.counters);
}

std::optional<Calls> Epilogue::getCalls(Sweep sweep, const Shard &shard,
                                        int firstBuffer) const {
  for (const Step &step : steps) {
    Sweep next = step.sweeper(shard);
    if (!sweep.nest.scalars.empty() && !next.nest.counters.empty())
      return std::nullopt;
    sweep.computation =
        kernels.getCompiler().fuse(*sweep.computation, *next.computation,
                                   step.fed, next.nest.inputs.size());
    join(sweep.nest, std::move(next.nest), step.fed, firstBuffer);
    if (!sweep.computation || sweep.nest.inputs.size() > kMaxMapOperands)
      return std::nullopt;
  }
  // The rule for a dot product concerns only its own factors.
  sweep.nest.mayConstrainBanks &=
      isDotProduct || llvm::none_of(operands, isUploadedParameter);
  return kernels.getCalls(std::move(sweep), shard, zeroPadding);
}
