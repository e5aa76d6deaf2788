//===- Simulation.h - A run in progress -------------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_RUN_SIMULATION_H
#define TILE_LIB_UNIVERSE_RUN_SIMULATION_H

#include "Dataset/CutFile.h"
#include "Dataset/Increment.h"
#include "Observe/Observers.h"
#include "Observe/Series.h"
#include "Observe/Statistics.h"
#include "tile/Support/Progress.h"

#include <chrono>

namespace tile::universe {

/// Everything that a run holds between two sweeps.
class Simulation {
public:
  /// Returns what a run with `config` reads of its law.
  static LawOutputs getOutputs(const Config &config);

  Simulation(const RunPlan &plan, Engine &engine);

  /// Starts from the preparation, or from a checkpoint.
  llvm::Error prepare();
  llvm::Error restore(const RunDirectory &run, const Checkpoint &checkpoint);

  /// Runs a sweep, and writes the cuts, record and series block it completes.
  llvm::Error runSweep(FileSink &writer, ProgressBar &progress);

  /// Returns whether the dataset has a checkpoint of the current state.
  bool isSaved() const;
  llvm::Error save(FileSink &writer, bool isInterruption);

  /// Returns the file of a cut, or of the end, and shows the observers its
  /// state.
  CutFile makeCutFile(int64_t depth, const Slice &slice);

  /// Returns the running clock, which goes on across a resume.
  double getSeconds() const;

  const RunPlan &plan;
  const Config &config;
  Engine &engine;
  const Geometry &geometry;

  const std::vector<int8_t> initialLoads;
  const ByteCounts initialCounts;
  const Band band;

  History history;
  Census census;
  Statistics statistics;
  Tracker tracker;
  OpenCuts cuts;
  Observers observers;
  Series series;
  CheckpointWriter checkpoints;

  /// If set, this is shown every attempt with its record, in schedule order.
  std::function<void(const Window &)> onRecorded;

  /// The time spent on attempts, with what they report.
  std::chrono::duration<double> attemptTime{};

private:
  llvm::Error absorb(const Window &window);
  void findBalance(const Window &window);
  void closeCuts(FileSink &writer);
  void appendStatistics(const Tracker::Totals &before);
  void endSeriesBlock(FileSink &writer);

  llvm::Error recountEvents(const RunDirectory &run, int64_t sweep);
  llvm::Error checkRestored(StringRef file) const;

  std::chrono::steady_clock::time_point started =
      std::chrono::steady_clock::now();
  double earlierSeconds = 0;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_RUN_SIMULATION_H
