//===- CompilePipeline.h - From linalg to the C600 --------------*- C++ -*-===//

#ifndef TILE_PIPELINES_COMPILEPIPELINE_H
#define TILE_PIPELINES_COMPILEPIPELINE_H

#include "tile/Conversion/LinalgToMid/LinalgToMid.h"
#include "tile/Dialect/Exchange/Transforms/Passes.h"
#include "tile/Dialect/Mid/Transforms/Calibration.h"
#include "tile/Dialect/Mid/Transforms/Planning.h"

namespace tile {

/// Each allows what those before it do.
enum class Precision { Keep, F32, F16, Fp8 };

struct ImportOptions {
  /// The function to compile, if several are public.
  std::string entry;
  /// Arguments to treat as parameters, as in "1-7,9".
  std::string parameters;
  Precision precision = Precision::Keep;
  /// FP8 needs one scale for all GEMMs, or else samples to choose scales from.
  std::optional<int> fp8Scale;
  mid::CalibratePassOptions calibration;
  /// Keeps only loops over parameters, so that the GEMMs of each trip of any
  /// other can have grids and scales of their own, and leaves all GEMMs on the
  /// card as the model has them.
  bool unroll = false;
  /// The trips after which a loop that depends on data fails the call.
  int maxTrips = ImportPassOptions().maxTrips;
  /// The tiles whose memory the model may count on.
  int tiles = mid::SelectGridsPassOptions().tiles;
};

/// Takes linalg, tensor, scf and TOSA to one function of mid ops.
void buildImportPipeline(mlir::OpPassManager &manager,
                         const ImportOptions &options);

struct PlanOptions {
  mid::SelectGridsPassOptions planner;
  exchange::ExchangePipelineOptions exchange;
  /// The most passes over the batch. Without it the pipelines make one, and
  /// `compile` chooses.
  std::optional<int> batchPasses;
};

/// Takes an imported function to the planner's finalists.
void buildLayoutPipeline(mlir::OpPassManager &manager,
                         const PlanOptions &options);

/// Takes the finalists to one function that is placed and scheduled.
void buildSchedulePipeline(mlir::OpPassManager &manager,
                           const PlanOptions &options);

/// Takes a scheduled function to encoded c600 IR.
void buildEncodePipeline(mlir::OpPassManager &manager);

/// Registers linalg-to-c600-pipeline, which imports, plans and encodes.
void registerCompilePipeline();

} // namespace tile

#endif // TILE_PIPELINES_COMPILEPIPELINE_H
