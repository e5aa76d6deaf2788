//===- BatchPlan.h - What a batch was asked to do ---------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_BATCH_BATCHPLAN_H
#define TILE_LIB_UNIVERSE_BATCH_BATCHPLAN_H

#include "Batch.h"

#include "tile/Support/Json.h"

namespace tile::universe {

/// A batch with its inputs.
class BatchPlan {
public:
  explicit BatchPlan(const BatchKind &kind) : kind(kind) {}
  BatchPlan(const BatchPlan &) = delete;

  /// Takes a user's options, and the files that they name.
  llvm::Error create(const Json &options);

  /// Takes the description in `directory`, with those `changes` that leave the
  /// runs so far as they are.
  llvm::Error read(const RunDirectory &directory, Json changes = {});

  /// Returns matrix.json or ensemble.json.
  Json describe() const;

  /// Makes ready to run, unless memory is short, or the disk of `out` for that
  /// `share` of the files.
  llvm::Error prepare(StringRef out, double share);

  /// Reads and prepares a batch of which this process writes nothing.
  llvm::Error join(const RunDirectory &directory);

  /// Calls `work` for each of the root's `runs`, on all threads of all ranks,
  /// and on the root `collect` with each result. `ready` is whether this rank
  /// is prepared; if any is not, all return that error.
  using Work = function_ref<llvm::Expected<std::string>(
      int64_t run, function_ref<void(int64_t)> advance)>;
  llvm::Error spread(llvm::Error ready, std::vector<int64_t> runs,
                     StringRef label, llvm::raw_ostream &progress, Work work,
                     function_ref<llvm::Error(std::string)> collect);

  const BatchKind &kind;
  Inputs inputs;
  std::unique_ptr<Batch> batch;
  /// The description that `read` found.
  Json stored;

private:
  /// How many runs fit in memory at once.
  int mostThreads = 1;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_BATCH_BATCHPLAN_H
