//===- PassRunner.h - Runs passes, and times them ---------------*- C++ -*-===//

#ifndef TILE_LIB_PIPELINES_PASSRUNNER_H
#define TILE_LIB_PIPELINES_PASSRUNNER_H

#include "tile/Pipelines/Compiler.h"

#include <chrono>

namespace tile {

using Clock = std::chrono::steady_clock;

inline double getSecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Runs the pipelines of one build, each as the user has configured them.
class PassRunner {
public:
  using Seconds = decltype(CompileReport::secondsPerPass);

  explicit PassRunner(const CompileOptions &options) : options(options) {}

  mlir::LogicalResult run(mlir::ModuleOp target,
                          function_ref<void(mlir::OpPassManager &)> build);

  /// What each pass has taken so far.
  const Seconds &getSeconds() const { return seconds; }

private:
  const CompileOptions &options;
  Seconds seconds;
};

} // namespace tile

#endif // TILE_LIB_PIPELINES_PASSRUNNER_H
