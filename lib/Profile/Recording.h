//===- Recording.h - A traced call, cut into rounds -------------*- C++ -*-===//

#ifndef TILE_LIB_PROFILE_RECORDING_H
#define TILE_LIB_PROFILE_RECORDING_H

#include "tile/Package/Package.h"
#include "tile/Simulator/Report.h"

namespace tile::profile {

/// What profiles call the routine that patches rows.
constexpr llvm::StringLiteral kPatchName = "patch_rows";

/// The tiles' work up to a barrier, and the phase that follows it. The last
/// round of a call has no phase.
struct Round {
  /// An index in Report::phases.
  std::optional<uint32_t> phase;
  int64_t start = 0;
  /// When the last tile arrives.
  int64_t barrier = 0;
  int64_t end = 0;
  /// How many rounds before it had the same phase.
  uint32_t iteration = 0;
  /// How many rounds it stands for when repeats are folded: none if it only
  /// does again what an earlier one did.
  int64_t weight = 0;
};

/// What one tile did in one round.
struct TileRound {
  /// Its kernel calls and patches.
  ArrayRef<TraceStep> work;
  /// When it began to wait for the others.
  int64_t arrival = 0;
};

/// Tiles are numbered by their place in the package.
class Recording {
public:
  Recording(const Package &package, const Report &report, const Trace &trace);

  ArrayRef<Round> getRounds() const { return rounds; }
  TileRound getTileRound(size_t tile, size_t round) const;
  /// The index in DebugInfo::steps of a tile's step, if the package has it.
  std::optional<uint32_t> getSource(size_t tile, const TraceStep &step) const;
  std::optional<uint32_t> getSourceOfPhase(uint32_t phase) const;
  /// The number of steps on all tiles.
  int64_t countSteps() const;

  const Package &package;
  const Report &report;
  const Trace &trace;

private:
  void findRounds();
  void foldRounds();
  std::optional<uint32_t> checkSource(uint32_t step) const;

  std::vector<Round> rounds;
  /// For each tile, where its phases are among its steps.
  std::vector<std::vector<uint32_t>> phaseSteps;
};

} // namespace tile::profile

#endif // TILE_LIB_PROFILE_RECORDING_H
