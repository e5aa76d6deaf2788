//===- MidToVector.cpp - From a nest to loops on vectors ------------------===//

#include "tile/Conversion/MidToVector/MidToVector.h"

#include "NestLowering.h"

#include "tile/Conversion/MidToVector/NestShapes.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTMIDTOVECTORPASS
#include "tile/Conversion/MidToVector/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile;

static LogicalResult checkFitsKernel(mid::NestOp nest,
                                     worker::KernelOp kernel) {
  if (!isa<worker::LaunchOp>(nest->getParentOp()))
    return nest.emitOpError("must stand directly in a worker.launch");
  size_t operands = nest.getOuts().size() + nest.getIns().size();
  size_t words = vectorizer::getWords(getNestShape(nest)).size();
  if (operands != kernel.getRules().size() || words != kernel.getWords())
    return nest.emitOpError("needs a kernel of ")
           << words << " words and " << operands << " operands";
  return success();
}

/// Only one address is computed for all the lanes of a lookup, and only scalars
/// are left once the lanes of a reduction are combined.
static LogicalResult checkLanes(mid::NestOp nest) {
  if (nest.getLanes() == 1)
    return success();
  SetVector<Operation *> varying;
  SmallVector<mid::StreamAttr> streams = nest.getStreams();
  for (auto [stream, argument] :
       llvm::zip(ArrayRef(streams).drop_front(nest.getOuts().size()),
                 nest.getBody()->getArguments())) {
    if (!stream.getGranule() && !stream.getGathered())
      continue;
    if (nest.getReduced() &&
        stream.getSteps().size() != static_cast<size_t>(nest.getNumLoops()))
      return nest.emitOpError("reduces lanes that its innermost loop does "
                              "not move");
    getForwardSlice(argument, &varying);
  }
  for (Value accumulator : nest.getAccumulators())
    getForwardSlice(accumulator, &varying);
  for (memref::LoadOp lookup : nest.getOps<memref::LoadOp>())
    if (varying.contains(lookup.getIndices().front().getDefiningOp()) ||
        (nest.getReduced() && nest.getMasked()))
      return lookup.emitOpError("needs one offset for all lanes");
  return success();
}

namespace {
struct ConvertMidToVector
    : tile::impl::ConvertMidToVectorPassBase<ConvertMidToVector> {
  void runOnOperation() override {
    WalkResult result = getOperation().walk([&](mid::NestOp nest) {
      if (failed(checkFitsKernel(nest, getOperation())) ||
          failed(checkLanes(nest)))
        return WalkResult::interrupt();
      FailureOr<Hoisting> hoisting = Hoisting::analyze(nest);
      if (failed(hoisting))
        return WalkResult::interrupt();
      lowerNest(nest, *hoisting);
      nest.erase();
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
