//===- Integrity.h - Which files a run owns, and if intact ------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_INTEGRITY_H
#define TILE_LIB_UNIVERSE_DATASET_INTEGRITY_H

#include "tile/Universe/RunDirectory.h"

namespace tile::universe {

struct ManifestEntry {
  /// Checks that the file has this digest.
  llvm::Error check(const RunDirectory &run) const;

  std::string digest, file;
};

llvm::Expected<std::vector<ManifestEntry>>
readManifest(const RunDirectory &run);

/// Checks those of `files` that the run's manifest lists, if it has one.
llvm::Error checkDigests(const RunDirectory &run, ArrayRef<std::string> files);

/// Returns whether `file` is named as a cut, series block, record or
/// checkpoint.
bool isNumberedFile(StringRef file);

/// Checks that writing to `out` adds no file to `run`.
llvm::Error checkIsOutside(const RunDirectory &run, StringRef out);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_INTEGRITY_H
