//===- Pipeline.cpp - The exchange passes in order ------------------------===//

#include "tile/Dialect/Exchange/Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

void tile::exchange::buildExchangePipeline(
    mlir::OpPassManager &manager, const ExchangePipelineOptions &options) {
  // A phase that takes in others has longer rows.
  manager.addPass(
      createExchangeMergePhasesPass({.rise = options.maxRowBytes == 0}));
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
