//===- ProblemCompiler.h - From a PROBLEM file to a ROWS file ---*- C++ -*-===//

#ifndef TILE_SCHEDULER_PROBLEMCOMPILER_H
#define TILE_SCHEDULER_PROBLEMCOMPILER_H

#include "tile/Scheduler/Scheduler.h"

#include "llvm/Support/MemoryBufferRef.h"

namespace tile {

struct ProblemCompilerOptions {
  SchedulerOptions scheduler;
  /// Where every row starts.
  uint32_t rowAddress = 0x5C000;
  /// Where to write each phase's report as JSON, unless it is empty.
  std::string reportPath;
};

/// Schedules a PROBLEM file and writes the ROWS file.
/// Nothing is written unless every phase succeeds.
llvm::Error compileProblem(llvm::MemoryBufferRef problemFile,
                           StringRef rowsPath,
                           const ProblemCompilerOptions &options);

} // namespace tile

#endif // TILE_SCHEDULER_PROBLEMCOMPILER_H
