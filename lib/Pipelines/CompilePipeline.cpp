//===- CompilePipeline.cpp - From linalg to the C600 ----------------------===//

#include "tile/Pipelines/CompilePipeline.h"

#include "tile/CodeGen/KernelCompiler.h"
#include "tile/Conversion/ExchangeToC600/ExchangeToC600.h"
#include "tile/Conversion/LinalgToMid/LinalgToMid.h"
#include "tile/Conversion/MidToExchange/MidToExchange.h"
#include "tile/Dialect/C600/Transforms/Passes.h"
#include "tile/Dialect/Mid/Transforms/Assertions.h"
#include "tile/Dialect/Mid/Transforms/Batching.h"
#include "tile/Dialect/Mid/Transforms/FlatPasses.h"
#include "tile/Dialect/Mid/Transforms/FusionPasses.h"
#include "tile/Dialect/Mid/Transforms/ModelPasses.h"
#include "tile/Dialect/Mid/Transforms/Narrowing.h"
#include "tile/Dialect/Mid/Transforms/Ordering.h"
#include "tile/Dialect/Mid/Transforms/Promotion.h"
#include "tile/Dialect/Mid/Transforms/Raise.h"
#include "tile/Dialect/Mid/Transforms/RecipePasses.h"
#include "tile/Dialect/Mid/Transforms/StatePasses.h"
#include "tile/Dialect/Mid/Transforms/Windows.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace tile;

/// From what a frontend writes to the ops that the planner knows.
static void buildLinalgToMidPipeline(OpPassManager &manager,
                                     const ImportOptions &options) {
  manager.addPass(
      createImportPass({.entry = options.entry,
                        .parameters = options.parameters,
                        .narrow = options.precision >= Precision::F16,
                        .unroll = options.unroll,
                        .maxTrips = options.maxTrips}));
  // Patterns match the simplest spelling, and need not leave it.
  auto addAndSimplify = [&](std::unique_ptr<Pass> pass) {
    manager.addNestedPass<func::FuncOp>(std::move(pass));
    manager.addNestedPass<func::FuncOp>(mid::createSimplifyPass());
  };
  manager.addNestedPass<func::FuncOp>(mid::createFlattenPass());
  manager.addNestedPass<func::FuncOp>(mid::createForwardStatePass());
  // Simplifying moves divisions away from the selects and loops that skip them.
  addAndSimplify(mid::createAssertDivisorsPass());
  addAndSimplify(mid::createLowerExtractsPass());
  addAndSimplify(mid::createExpandOrderingPass());
  manager.addNestedPass<func::FuncOp>(mid::createUpdateStatePass());
  manager.addNestedPass<func::FuncOp>(mid::createPruneAssertionsPass());
  manager.addPass(mid::createPromoteTypesPass(
      {.demoteF64 = options.precision >= Precision::F32}));
  manager.addNestedPass<func::FuncOp>(mid::createSimplifyPass());
  if (!options.unroll) {
    // Scaled weights may leave a narrow type's range, which only --precision
    // trades for speed. Nothing bounds a residual's scale, so FP8 takes none.
    addAndSimplify(mid::createFoldScalesPass(
        {.narrowWeights = options.precision >= Precision::F16,
         .beyondNorms = options.precision == Precision::F16}));
    manager.addPass(mid::createHoistParametersPass({options.tiles}));
    manager.addNestedPass<func::FuncOp>(mid::createSimplifyPass());
  }
  manager.addNestedPass<func::FuncOp>(mid::createRaisePass());
  addAndSimplify(mid::createOrderChannelsPass());
  addAndSimplify(mid::createSumInF32Pass());
  addAndSimplify(mid::createNarrowPass());
  addAndSimplify(mid::createRaiseNarrowedPass());
  manager.addPass(mid::createAssignStatePass());
  manager.addNestedPass<func::FuncOp>(
      mid::createSpecializeWindowsPass({options.tiles}));
  addAndSimplify(mid::createStageReductionsPass());
  manager.addNestedPass<func::FuncOp>(mid::createFusePass());
  manager.addNestedPass<func::FuncOp>(mid::createAssignShapesPass());
  manager.addPass(mid::createMergeEntriesPass());
  manager.addPass(mid::createEvaluateRecipePass());
}

void tile::buildImportPipeline(OpPassManager &manager,
                               const ImportOptions &options) {
  buildLinalgToMidPipeline(manager, options);
  manager.addPass(
      mid::createFormRepeatPass({.onlyParameters = options.unroll}));
  if (options.precision == Precision::Fp8)
    manager.addPass(options.fp8Scale
                        ? mid::createQuantizePass(
                              {.scale = std::to_string(*options.fp8Scale)})
                        : mid::createCalibratePass(options.calibration));
  if (!options.unroll)
    manager.addNestedPass<func::FuncOp>(
        mid::createPeelRowsPass({options.tiles}));
}

void tile::buildLayoutPipeline(OpPassManager &manager,
                               const PlanOptions &plan) {
  mid::SelectGridsPassOptions options = plan.planner;
  options.finalists = std::max(options.finalists, plan.exchange.finalists);
  manager.addPass(mid::createSplitBatchPass({plan.batchPasses.value_or(1)}));
  manager.addNestedPass<func::FuncOp>(mid::createRelaxInfinitiesPass());
  manager.addNestedPass<func::FuncOp>(mid::createRaiseAttentionPass());
  manager.addNestedPass<func::FuncOp>(
      mid::createSelectAttentionPass({options.tiles, options.grids}));
  manager.addNestedPass<func::FuncOp>(
      mid::createSplitGemmsPass({options.tiles}));
  manager.addNestedPass<func::FuncOp>(mid::createFoldBiasesPass());
  manager.addNestedPass<func::FuncOp>(
      mid::createJoinGemmsPass({options.tiles, options.grids}));
  manager.addNestedPass<func::FuncOp>(mid::createSinkUpdatesPass());
  manager.addPass(mid::createSelectGridsPass(options));
}

void tile::buildSchedulePipeline(OpPassManager &manager,
                                 const PlanOptions &options) {
  manager.addPass(createConvertMidToExchangePass());
  buildKernelPipeline(manager);
  exchange::buildExchangePipeline(manager, options.exchange);
}

void tile::buildEncodePipeline(OpPassManager &manager) {
  manager.addPass(createConvertExchangeToC600Pass());
  manager.addPass(c600::createPlanHostPass());
  manager.addPass(c600::createEncodePass());
  manager.addPass(c600::createLinkPass());
}

namespace {
struct TextualImportOptions : PassPipelineOptions<TextualImportOptions> {
  using desc = llvm::cl::desc;

  Option<std::string> entry{*this, "entry", desc("The functions to compile")};
  Option<std::string> parameters{*this, "parameters",
                                 desc("Arguments to treat as parameters")};
  Option<bool> demoteF64{*this, "demote-f64", desc("Compute f64 in F32")};
  Option<bool> narrow{*this, "narrow", desc("Compute in F16")};
  Option<bool> unroll{*this, "unroll", desc("Keep only loops over parameters")};
  Option<int> maxTrips{*this, "max-trips",
                       desc("The most trips of a loop that depends on data"),
                       llvm::cl::init(ImportOptions().maxTrips)};
  Option<int> tiles{*this, "tiles", desc("Use only this many tiles"),
                    llvm::cl::init(kNumTiles)};

  ImportOptions get() const {
    return {.entry = entry,
            .parameters = parameters,
            .precision = narrow      ? Precision::F16
                         : demoteF64 ? Precision::F32
                                     : Precision::Keep,
            .unroll = unroll,
            .maxTrips = maxTrips,
            .tiles = tiles};
  }
};

struct TextualOptions : TextualImportOptions {
  Option<int> fp8Scale{*this, "fp8-scale",
                       desc("Narrow, and multiply in FP8 at this scale")};
  Option<int> batchPasses{*this, "batch-passes",
                          desc("Run the batch in this many parts"),
                          llvm::cl::init(1)};
  ListOption<std::string> grids{*this, "grids", desc("A grid for each GEMM")};
  Option<bool> hostReplicatesInputs{
      *this, "host-replicates-inputs",
      desc("Let the host write an input to every tile that needs it")};
};
} // namespace

static void buildWholePipeline(OpPassManager &manager,
                               const TextualOptions &options) {
  ImportOptions import = options.get();
  if (options.fp8Scale.hasValue()) {
    import.precision = Precision::Fp8;
    import.fp8Scale = options.fp8Scale;
  }
  PlanOptions plan;
  plan.batchPasses = options.batchPasses.getValue();
  plan.planner.tiles = options.tiles;
  plan.planner.grids.assign(options.grids.begin(), options.grids.end());
  plan.planner.hostReplicatesInputs = options.hostReplicatesInputs;

  buildImportPipeline(manager, import);
  buildLayoutPipeline(manager, plan);
  buildSchedulePipeline(manager, plan);
  buildEncodePipeline(manager);
}

void tile::registerCompilePipeline() {
  PassPipelineRegistration<TextualImportOptions>(
      "convert-linalg-to-mid",
      "Import a model, recognise its kernels, and fuse the rest into maps and "
      "reductions",
      [](OpPassManager &manager, const TextualImportOptions &options) {
        buildLinalgToMidPipeline(manager, options.get());
      });
  PassPipelineRegistration<TextualOptions>(
      "linalg-to-c600-pipeline",
      "Compile a model to encoded c600 IR, as tile-compile does",
      buildWholePipeline);
}
