//===- Report.h - Where a call's simulated cycles went ----------*- C++ -*-===//

#ifndef TILE_SIMULATOR_REPORT_H
#define TILE_SIMULATOR_REPORT_H

#include "tile/Simulator/Fabric/Activity.h"
#include "tile/Support/JsonFwd.h"
#include "tile/Support/LLVM.h"

#include "llvm/Support/raw_ostream.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tile {

struct PhaseCycles {
  std::string name;
  int64_t horizon = 0;
  int64_t executions = 0;
  /// The most cycles that one tile spends sending, lending its lane or storing.
  int64_t busiest = 0;
  /// The slowest tile's work since the phase before, over all executions.
  int64_t workBefore = 0;
  /// Its place among the program's phases, some of which a call may skip.
  uint32_t number = 0;
};

struct KernelCycles {
  std::string name;
  /// Over all tiles.
  int64_t calls = 0;
  int64_t longest = 0;
  /// What the kernel adds to the call: its time on the slowest tile between
  /// each two barriers.
  int64_t cycles = 0;
  /// The first call that was as long as any: its tile's index in the package,
  /// and how many kernel calls that tile made before it.
  size_t longestTile = 0;
  uint32_t longestOrdinal = 0;
};

/// One call. `cycles` leaves out host input and output. It is the sum of the
/// kernels' cycles and of the four figures that follow it.
struct Report {
  int64_t cycles = 0;
  int64_t exchangeCycles = 0;
  int64_t phaseOverheadCycles = 0;
  int64_t supervisorCycles = 0;
  int64_t patchCycles = 0;
  /// Calls of kernels that ran an instruction whose meaning is only inferred,
  /// on the tile that has most between each two barriers.
  int64_t unmeasuredCycles = 0;

  /// The barriers that the host opened, and the bytes in its packets.
  int64_t hostSteps = 0;
  int64_t hostBytes = 0;
  /// What the tiles do outside their programs: copies to and from the staging
  /// area, and the phases that relay the call's number and the fault flags.
  int64_t hostCycles = 0;

  /// In the order in which they first ran.
  std::vector<PhaseCycles> phases;
  /// By name.
  std::vector<KernelCycles> kernels;

  /// The most on any tile: in all, in code other than rows, and in rows with
  /// their patch tables.
  int64_t memoryBytes = 0;
  int64_t codeBytes = 0;
  int64_t exchangeBytes = 0;
  /// On the whole card.
  int64_t parameterBytes = 0;

  /// Over all tiles. The first two are per iteration: words patched in a loop
  /// with values that change, and with values that do not.
  int64_t repeatPatchWords = 0;
  int64_t rowSharingPatchWords = 0;
  int64_t oneTimePatchWords = 0;

  /// Values that a kernel clamped to FP8's range.
  int64_t saturatedValues = 0;
  /// Whether a call without data gave one trip to loops that depend on data.
  bool assumesTrips = false;

  /// The object that --report writes.
  Json toJson() const;
  /// Prints a short table that adds up to `cycles`.
  void printSummary(llvm::raw_ostream &os) const;
};

/// Something that one tile did. The gaps between a tile's steps are supervisor
/// instructions and, before a phase, waiting for other tiles.
struct TraceStep {
  enum class Kind : uint8_t { Kernel, Patch, Phase };

  Kind kind = Kind::Kernel;
  /// The index in DebugInfo::routines, the number of words patched, or the
  /// index in Report::phases.
  uint32_t subject = 0;
  /// For a kernel, the index of the call in TileImage::callSteps.
  uint32_t call = 0;
  /// A phase lasts from the last tile's arrival until all leave.
  int64_t start = 0;
  int64_t end = 0;
  /// For a phase, when this tile arrived.
  int64_t arrival = 0;
  /// For a kernel, how many instructions its workers gave the matrix unit.
  int64_t ampInstructions = 0;
};

struct TileTrace {
  std::vector<TraceStep> steps;
  /// For each of Report::phases, the row's duration and activities.
  std::vector<uint32_t> rowDurations;
  std::vector<std::vector<TraceActivity>> activities;
};

/// One entry for each of Package::tiles.
using Trace = std::vector<TileTrace>;

} // namespace tile

#endif // TILE_SIMULATOR_REPORT_H
