//===- Checkpoint.h - The files of a checkpoint -----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_CHECKPOINT_H
#define TILE_LIB_UNIVERSE_DATASET_CHECKPOINT_H

#include "Engine/Engine.h"
#include "Observe/OpenCuts.h"
#include "tile/Support/Json.h"
#include "tile/Universe/Random.h"

namespace tile::universe {

/// A checkpoint of the dataset, or one that an interruption left in resume/.
struct Checkpoint {
  /// Parses the name of one of a checkpoint's files.
  static std::optional<Checkpoint> parse(StringRef file);

  /// Returns the complete checkpoints in a directory, by rising sweep.
  static llvm::Expected<std::vector<Checkpoint>> list(const RunDirectory &run);

  std::string getStateFile() const { return getFile("ckpt", "npz"); }
  std::string getTablesFile() const { return getFile("aux", "npz"); }
  /// This file is written last, and so marks the checkpoint as complete.
  std::string getHistoryFile() const { return getFile("ckpt", "json"); }

  std::array<std::string, 3> getFiles() const {
    return {getStateFile(), getTablesFile(), getHistoryFile()};
  }

  int64_t sweep = 0;
  bool isInterruption = false;

private:
  std::string getFile(StringRef stem, StringRef extension) const;
};

/// The lists of files in run.json and in a checkpoint. A stored name must be
/// the one that the format gives its file, so none leads anywhere else.
struct Contents {
  /// Adds the lists; `seriesKey` is where the two formats differ.
  void addTo(Json &object, StringRef seriesKey) const;
  /// Appends the lists in `value`. It throws, for `decodeJson`.
  void parse(const Json &value, StringRef seriesKey);

  void addSeriesBlock(ArrayRef<int64_t> sweeps);
  void addRecord(int64_t sweep, int64_t attempts);
  void addCheckpoint(int64_t sweep);

  /// Returns the sweep of an entry of `records` or `checkpoints`.
  static int64_t getSweep(const Json &entry);

  /// Returns the names of all listed files, the checkpoints' last.
  std::vector<std::string> getFiles() const;

  /// Returns the entries that came after the checkpoint of `sweep`.
  Contents getAfter(int64_t sweep) const;
  int64_t countCutsUpTo(int64_t sweep) const;

  std::vector<Json> cuts, series, records, checkpoints;
};

/// What a run has done so far: the JSON of a checkpoint.
struct History {
  int64_t sweep = 0;
  Pcg64 generator;
  int64_t maxGrowth = 0;
  /// The sum of the squared loads, and the attempt at which it first was least.
  int64_t squares = 0, balancedAt = -1;
  Contents contents;
  /// Each observer's clock on each closed cut.
  std::vector<std::vector<int32_t>> observerTicks;
  /// The earlier checkpoints that the one which was read builds on, rising.
  std::vector<int64_t> bases;

  /// With `since`, lists only what came after the checkpoint of that sweep.
  Json toJson(const CutDepths &depths, int64_t nextCut,
              std::optional<int64_t> since) const;
};

/// What a checkpoint's JSON file says of its own layout.
struct CheckpointHead {
  Json value;
  /// The original program writes no version.
  bool isOriginal = false;
  /// The checkpoint that an increment builds on.
  std::optional<int64_t> since;
};

llvm::Expected<CheckpointHead> readHead(const RunDirectory &run,
                                        const Checkpoint &checkpoint);

/// Reads the lists of `history`, from `checkpoint` and those it builds on.
llvm::Error readLists(const RunDirectory &run, const Checkpoint &checkpoint,
                      const Config &config, History &history);

/// Adds a law's fields, as a checkpoint holds them.
void saveFields(NpzWriter &arrays, const Engine &engine, const Law &law);

/// Reads a checkpoint's history, without its lists, and puts its fields into
/// `engine`.
llvm::Expected<History> restoreFields(const RunDirectory &run,
                                      const Checkpoint &checkpoint,
                                      const RunPlan &plan, Engine &engine);

/// Puts `engine` in the latest state at or before `sweep` that a checkpoint of
/// the dataset or the preparation gives. `engine` must be new.
llvm::Expected<History> rewindTo(const RunDirectory &run, const RunPlan &plan,
                                 int64_t sweep, Engine &engine);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_CHECKPOINT_H
