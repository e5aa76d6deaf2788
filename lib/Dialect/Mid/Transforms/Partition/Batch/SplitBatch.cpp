//===- SplitBatch.cpp - Leaves a model for a part of the batch ------------===//

#include "tile/Dialect/Mid/Transforms/Batching.h"

#include "BatchFlow.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Package/BatchPasses.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <numeric>

namespace tile::mid {
#define GEN_PASS_DEF_SPLITBATCHPASS
#include "tile/Dialect/Mid/Transforms/Batching.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// An input without the batch is sent again for each pass. So such inputs may
/// be only this share of all.
constexpr double kMostResentShare = 1.0 / 16;

static int64_t getSize(Value value) {
  return getNumElements(getShapeOf(value));
}

/// The dimensions of `shape` that might be the batch, the likeliest first.
static SmallVector<size_t> listDims(ArrayRef<int64_t> shape, int passes) {
  auto dims = llvm::filter_to_vector(
      llvm::seq(shape.size()), [&](size_t dim) { return shape[dim] > 1; });
  llvm::stable_sort(dims, [&](size_t first, size_t second) {
    return (shape[first] >= passes) > (shape[second] >= passes);
  });
  return dims;
}

/// Starts a flow from each of the `inputs` that has a dimension of `size`,
/// which is `dim` if possible.
static BatchFlow startFlow(ArrayRef<Value> inputs, size_t dim, int64_t size,
                           int passes) {
  int64_t part = llvm::divideCeil(size, passes), slice = std::gcd(size, part);
  BatchFlow flow({size / slice, part / slice});
  for (Value input : inputs) {
    ArrayRef<int64_t> shape = getShapeOf(input);
    if (dim < shape.size() && shape[dim] == size)
      flow.start(input, dim);
    else if (const int64_t *other = llvm::find(shape, size);
             other != shape.end())
      flow.start(input, other - shape.begin());
  }
  return flow;
}

/// The largest input that has no batch, if there is too much of that kind.
static Value findResent(ArrayRef<Value> inputs, const BatchFlow &flow) {
  auto resent = llvm::filter_to_vector(
      inputs, [&](Value input) { return !flow.findDim(input); });
  return llvm::sum_of(llvm::map_range(resent, getSize)) >
                 kMostResentShare *
                     llvm::sum_of(llvm::map_range(inputs, getSize))
             ? resent.front()
             : nullptr;
}

static FailureOr<BatchFlow> findBatch(func::FuncOp function, int passes) {
  SmallVector<Value> inputs;
  for (Value argument : function.getArguments())
    if (!isParameter(argument) && !argument.use_empty())
      inputs.push_back(argument);
  llvm::stable_sort(inputs, [](Value first, Value second) {
    return getSize(first) > getSize(second);
  });

  InFlightDiagnostic error = emitError(
      function.getLoc(), "the model has no batch that can run in passes");
  ArrayRef<int64_t> shape =
      inputs.empty() ? ArrayRef<int64_t>() : getShapeOf(inputs.front());
  for (size_t dim : listDims(shape, passes)) {
    BatchFlow flow = startFlow(inputs, dim, shape[dim], passes);
    Value resent = findResent(inputs, flow);
    Operation *culprit = resent ? nullptr : flow.follow(function.front());
    if (!resent && !culprit) {
      error.abandon();
      return flow;
    }
    error.attachNote(resent ? resent.getLoc() : culprit->getLoc())
        << "if it is dimension " << dim << " of argument "
        << cast<BlockArgument>(inputs.front()).getArgNumber() << ", "
        << (resent ? "this input would be sent again for each pass"
                   : "this op mixes its entries, or tells them apart");
  }
  return failure();
}

static LogicalResult split(func::FuncOp function, int passes) {
  FailureOr<BatchFlow> flow = findBatch(function, passes);
  if (failed(flow))
    return failure();
  auto getDims = [&](ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) {
      std::optional<size_t> dim = flow->findDim(value);
      return dim ? int32_t(*dim) : BatchPasses::kNoBatch;
    });
  };
  OpBuilder builder(function);
  PassesOp::create(builder, function.getLoc(), flow->getCut().part,
                   flow->getCut().whole, getDims(function.getArguments()),
                   getDims(function.front().back().getOperands()));
  flow->apply(function);
  return success();
}

namespace {
struct SplitBatchPass : mid::impl::SplitBatchPassBase<SplitBatchPass> {
  using Base::Base;

  void runOnOperation() override {
    if (passes == 1)
      return markAllAnalysesPreserved();
    if (failed(run(getOperation())))
      signalPassFailure();
  }

  LogicalResult run(ModuleOp module) {
    if (passes < 1 || passes > kMostPasses)
      return emitError(module.getLoc())
             << "the number of passes must be from 1 to " << kMostPasses
             << ", not " << passes.getValue();
    if (!module.getOps<EntryPointOp>().empty())
      return emitError(module.getLoc(), "a model with several entry points "
                                        "cannot run its batch in passes");
    keepOnlyEntry(module);
    auto functions = module.getOps<func::FuncOp>();
    if (findPasses(module) || !llvm::hasSingleElement(functions) ||
        !(*functions.begin()).getBody().hasOneBlock() ||
        !llvm::all_of((*functions.begin()).getArgumentTypes(), [](Type type) {
          return isa<RankedTensorType>(type) &&
                 cast<RankedTensorType>(type).hasStaticShape();
        }))
      return emitError(module.getLoc(),
                       "expected one imported function, for the whole batch");
    if (!getAccessedGlobals(module).empty())
      return emitError(module.getLoc(),
                       "a model with state cannot run in passes");
    return split(*functions.begin(), passes);
  }
};
} // namespace
