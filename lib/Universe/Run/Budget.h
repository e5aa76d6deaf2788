//===- Budget.h - Whether work fits in memory and on disk -------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_RUN_BUDGET_H
#define TILE_LIB_UNIVERSE_RUN_BUDGET_H

#include "tile/Universe/RunDirectory.h"

namespace tile::universe {

/// Estimated bytes.
struct Budget {
  /// The mesh, the schedule and `engines` states of a compiled law.
  static Budget forEngines(const Config &config, const CompiledLaw &law,
                           int engines);

  /// Everything that a run needs from `firstSweep` to its end.
  static Budget forRun(const RunPlan &plan, const CompiledLaw &law,
                       int64_t firstSweep);

  /// Adds the recording of some sweeps.
  void addRecords(const Sizes &sizes, int64_t sweeps);

  /// Refuses work that this machine, or the disk of `out`, cannot hold, or
  /// that makes too many files.
  llvm::Error check(StringRef out) const;

  /// Returns the memory that is available beyond this budget's.
  double getSpareMemory() const;

  double memory = 0, disk = 0;
  /// The cuts, records, series blocks and checkpoints.
  double files = 0;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_RUN_BUDGET_H
