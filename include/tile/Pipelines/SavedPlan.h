//===- SavedPlan.h - The choices that reproduce a build ---------*- C++ -*-===//

#ifndef TILE_PIPELINES_SAVEDPLAN_H
#define TILE_PIPELINES_SAVEDPLAN_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tile {

/// docs/planner.md describes the file.
struct SavedPlan {
  static constexpr int kVersion = 1;
  static constexpr llvm::StringLiteral kWideSums = " in f32";

  /// The model's GEMMs in order, each as its type and sizes. Grids mean nothing
  /// for any others. F16 operands with F32 sums end in `kWideSums`.
  std::vector<std::string> gemms;
  int tiles = 0;
  bool hostReplicatesInputs = false;

  std::vector<std::string> grids;
  /// Empty for the identity.
  std::vector<int64_t> mapping;
  int refinementRounds = 0;

  /// A digest of the model as the user gave it, without its weights.
  std::string model;
  /// The most passes over the batch, for a part of which the grids are.
  int batchPasses = 1;

  /// Says why this plan does not suit the build that `other` describes. A GEMM
  /// with wide sums there may be all F16 or all F32 here, and then its grid
  /// may prove impossible.
  llvm::Error checkSuits(const SavedPlan &other) const;
};

llvm::Expected<SavedPlan> readSavedPlan(StringRef path);
llvm::Error writeSavedPlan(const SavedPlan &plan, StringRef path);

/// Reads a JSON array of tile numbers.
llvm::Expected<std::vector<int64_t>> readTileMapping(StringRef path);

} // namespace tile

#endif // TILE_PIPELINES_SAVEDPLAN_H
