//===- Compiler.h - Runs the pipelines on a model ---------------*- C++ -*-===//

#ifndef TILE_PIPELINES_COMPILER_H
#define TILE_PIPELINES_COMPILER_H

#include "tile/Pipelines/CompilePipeline.h"
#include "tile/Pipelines/CompileReport.h"
#include "tile/Pipelines/SavedPlan.h"
#include "tile/Target/ISA/AmpFlags.h"

#include "mlir/IR/BuiltinOps.h"

namespace tile {

/// The level of the IR, as it is when compilation leaves it.
enum class Level { Mid, Exchange, C600 };

struct CompileOptions {
  ImportOptions import;
  PlanOptions plan;
  /// With several, the module ends up as one nested module for each.
  int cards = 1;
  /// How long to search with exact schedules for a better plan.
  double autotuneSeconds = 0;
  /// Builds this plan instead of searching.
  std::optional<SavedPlan> savedPlan;
  ipu::AmpFlags ampFlags = {};
  Level level = Level::C600;
  /// Sets up each pass manager, as MLIR's printing and timing flags do.
  std::function<mlir::LogicalResult(mlir::PassManager &)> configure;

  /// Checks what needs no model. Errors name the flag of tile-compile.
  llvm::Error verify() const;
};

struct Compilation {
  CompileReport report;
  /// Reproduces the build. It is empty for Level::Mid, where no plan has won,
  /// and for several cards.
  SavedPlan plan;
};

/// Compiles `module` in place. Failures are reported as diagnostics.
mlir::FailureOr<Compilation> compile(mlir::ModuleOp module,
                                     const CompileOptions &options);

} // namespace tile

#endif // TILE_PIPELINES_COMPILER_H
