//===- PlanSearch.h - Tries plans on copies of a model ----------*- C++ -*-===//

#ifndef TILE_LIB_PIPELINES_PLANSEARCH_H
#define TILE_LIB_PIPELINES_PLANSEARCH_H

#include "PassRunner.h"

namespace tile {

/// A module that holds the planner's finalists.
struct Draft {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  PlanOptions plan;
  /// The planner's least estimate, for all passes over the batch.
  int64_t cycles = INT64_MAX;
};

/// A module that is planned and scheduled.
struct Trial {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  CompileReport report;
  SmallVector<int64_t> mapping;
  unsigned refinementRounds;
};

/// Plans and schedules copies of an imported module for one card.
class PlanSearch {
public:
  PlanSearch(mlir::ModuleOp module, const CompileOptions &options,
             PassRunner &runner)
      : module(module), options(options), runner(runner) {}

  mlir::FailureOr<Trial> tryPlan(const PlanOptions &plan);
  /// The same, but searches afresh if `plan` fails.
  mlir::FailureOr<Trial> tryPlanOrSearch(const PlanOptions &plan);
  /// Plans with several numbers of passes, and leaves the best in `plan`.
  mlir::FailureOr<Trial> tryPasses(PlanOptions &plan);
  /// Looks for better than `best` for as long as the options allow.
  void autotune(const PlanOptions &plan, Trial &best);

private:
  /// The two halves of `tryPlan`.
  mlir::FailureOr<Draft> tryLayouts(const PlanOptions &plan);
  mlir::FailureOr<Trial> trySchedule(Draft draft);
  /// As mid::getMemoryPressure, or 0.
  double measurePressure();
  /// Plans `easy` passes, and then half as many for as long as that gains.
  /// Returns the best first.
  SmallVector<Draft, 0> draftPasses(PlanOptions plan, int easy,
                                    double pressure);

  mlir::ModuleOp module;
  const CompileOptions &options;
  PassRunner &runner;
};

} // namespace tile

#endif // TILE_LIB_PIPELINES_PLANSEARCH_H
