//===- Integrity.h - Which files a run owns, and if intact ------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DATASET_INTEGRITY_H
#define TILE_LIB_UNIVERSE_DATASET_INTEGRITY_H

#include "tile/Universe/RunDirectory.h"

#include <map>

namespace tile::universe {

/// The manifest of an unfinished run, which gains a line with each file.
constexpr llvm::StringLiteral kJournalFile = "resume/digests.sha256";

/// The digest of each file, by its name.
using Digests = std::map<std::string, std::string>;

/// Returns a file's line in the manifest or the journal.
std::string printDigest(StringRef file, StringRef digest);

/// Reads the manifest, which must be there.
llvm::Expected<Digests> readManifest(const RunDirectory &run);

/// Reads what the manifest and the journal say, where the run has them.
llvm::Expected<Digests> readRecordedDigests(const RunDirectory &run);

struct Damage {
  std::string file, message;
};

/// Checks `files` against `digests` on all threads. One that has no digest must
/// at least be readable to its end.
std::vector<Damage> findDamage(const RunDirectory &run, const Digests &digests,
                               ArrayRef<std::string> files);

/// Fails if one of `files` is not as the run recorded it.
llvm::Error checkDigests(const RunDirectory &run, ArrayRef<std::string> files);

/// Returns whether the manifest leaves `file` out: itself, the card and pages.
bool isOutsideManifest(StringRef file);

/// Returns whether `file` is named as a cut, series block, record or
/// checkpoint.
bool isNumberedFile(StringRef file);

/// Checks that writing to `out` adds no file to `run`.
llvm::Error checkIsOutside(const RunDirectory &run, StringRef out);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_DATASET_INTEGRITY_H
