//===- Manifest.h - Checks a directory against its manifest -----*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_VERIFY_MANIFEST_H
#define TILE_LIB_UNIVERSE_VERIFY_MANIFEST_H

#include "Comparison.h"
#include "tile/Universe/Universe.h"

namespace tile::universe {

/// Gives `files` a failure for each file that is damaged or not listed, and
/// `verdict` the number that are listed.
llvm::Error checkManifest(const RunDirectory &run, Comparison &files,
                          Verdict &verdict);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_VERIFY_MANIFEST_H
