//===- Pipeline.cpp - The exchange passes in order ------------------------===//

#include "tile/Dialect/Exchange/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

void tile::exchange::buildExchangePipeline(
    mlir::OpPassManager &manager, const ExchangePipelineOptions &options) {
  manager.addNestedPass<mlir::func::FuncOp>(createExchangeMergePhasesPass());
  manager.addPass(createExchangePlacePass());
  manager.addPass(
      createExchangeSearchMappingPass({.finalists = options.finalists,
                                       .challengers = options.challengers,
                                       .mapping = options.mapping}));
  manager.addPass(createExchangeSchedulePass(
      {.finalists = options.finalists, .maxRowBytes = options.maxRowBytes}));
  manager.addPass(
      createExchangeRefinePlacementPass({.rounds = options.refinementRounds,
                                         .maxRowBytes = options.maxRowBytes}));
  manager.addPass(createExchangePickWinnerPass());
  manager.addPass(createExchangeNumberKernelsPass());
}
