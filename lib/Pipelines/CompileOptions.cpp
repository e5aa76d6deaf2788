//===- CompileOptions.cpp - Checks the options of a build -----------------===//

#include "tile/Package/BatchPasses.h"
#include "tile/Package/Wiring.h"
#include "tile/Pipelines/Compiler.h"
#include "tile/Placement/Mapping.h"
#include "tile/Planner/Grid.h"
#include "tile/Support/Error.h"
#include "tile/Target/Layout/Limits.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace tile;

constexpr int kMostFinalists = 64;
constexpr int kMostAutotuneSeconds = 1'000'000;

static llvm::Error checkRange(StringRef flag, double value, int least,
                              int most) {
  if (value >= least && value <= most)
    return llvm::Error::success();
  return makeError("--{0} must be from {1} to {2}, not {3}", flag, least, most,
                   llvm::to_string(llvm::format("%.15g", value)));
}

llvm::Error CompileOptions::verify() const {
  if (llvm::Error error = checkRange("tiles", plan.planner.tiles, 1, kNumTiles))
    return error;
  if (llvm::Error error = checkRange("cards", cards, 1, kMostCards))
    return error;
  if (cards > 1 && (savedPlan || !plan.planner.grids.empty()))
    return makeError("--plan and --grid are for one card, not for --cards");
  if (llvm::Error error =
          checkRange("fp8-scale", import.fp8Scale.value_or(0), -16, 15))
    return error;
  if (llvm::Error error =
          checkRange("max-trips", import.maxTrips, 1, kMaxRepeatCount))
    return error;
  if (llvm::Error error = checkRange(
          "batch-passes", plan.batchPasses.value_or(1), 1, kMostPasses))
    return error;
  if (!(import.calibration.tolerance >= 0))
    return makeError("--fp8-tolerance must not be negative");
  if (llvm::Error error =
          checkRange("exchange-schedule-finalists", plan.exchange.finalists, 1,
                     kMostFinalists))
    return error;
  if (llvm::Error error =
          checkRange("autotune", autotuneSeconds, 0, kMostAutotuneSeconds))
    return error;
  // A GEMM that is cut up takes a grid for each part.
  for (const std::string &parts : plan.planner.grids)
    for (StringRef grid : llvm::split(parts, ';'))
      if (grid != "auto")
        if (llvm::Error error = planner::Grid::parse(grid).takeError())
          return addContext(std::move(error), "--grid");
  if (!plan.exchange.mapping.empty())
    if (auto error = verifyMapping(plan.exchange.mapping, plan.planner.tiles))
      return makeError("--tile-mapping {0}", toString(std::move(error)));
  if (savedPlan && (!plan.planner.grids.empty() ||
                    !plan.exchange.mapping.empty() || autotuneSeconds > 0))
    return makeError(
        "--plan cannot be used with --grid, --tile-mapping or --autotune");
  if (savedPlan && plan.batchPasses)
    return makeError("--plan cannot be used with --batch-passes");
  return llvm::Error::success();
}
