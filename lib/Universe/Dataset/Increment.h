//===- Increment.h - Checkpoints that repeat no earlier one -----*- C++ -*-===//
//
// A whole checkpoint holds all tapes, statistics and identities so far, so a
// run of whole checkpoints grows with the square of its sweeps. An increment
// holds the state, and what the tables gained since the checkpoint before.
// Arrays are cut down as they are written and put together as they are read;
// those who make and use them see whole checkpoints only.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_UNIVERSE_DATASET_INCREMENT_H
#define TILE_LIB_UNIVERSE_DATASET_INCREMENT_H

#include "Checkpoint.h"
#include "FileSink.h"

namespace tile::universe {

/// The original program resumes from whole checkpoints only. This many cost at
/// most 8.5 times what their increments would.
constexpr int64_t kNumWholeCheckpoints = 16;

class CheckpointWriter {
public:
  explicit CheckpointWriter(const RunPlan &plan) : plan(plan) {}

  /// Makes each checkpoint in the layout that `stored` has it in.
  void imitate(const RunDirectory &stored) { model = &stored; }

  /// Writes the checkpoint of `history`, given the arrays of a whole one. They
  /// are no longer read once this returns.
  llvm::Error write(FileSink &sink, const History &history, bool isInterruption,
                    const CutDepths &depths, int64_t nextCut,
                    const NpzWriter &state, NpzWriter tables);

private:
  /// Returns the sweep of the checkpoint to build on, if any.
  std::optional<int64_t> chooseBase(const Checkpoint &checkpoint,
                                    const Contents &contents) const;
  NpzWriter dropPastIdentities(const NpzWriter &state, int64_t since);

  const RunPlan &plan;
  const RunDirectory *model = nullptr;
  /// Of the first `numSorted` identities, those that an increment still holds.
  std::vector<int32_t> present;
  int64_t numSorted = 0;
};

/// Read a checkpoint's ckpt_*.npz and aux_*.npz as if it were whole.
ArrayReader readCheckpointState(const RunDirectory &run,
                                const Checkpoint &checkpoint,
                                const History &history);
ArrayReader readCheckpointTables(const RunDirectory &run,
                                 const Checkpoint &checkpoint,
                                 const History &history);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_INCREMENT_H
