//===- SupportStorage.h - The room for code and rows ------------*- C++ -*-===//
//
// Support storage is element 0 and [kRuntimeStateEnd, supportEnd), where
// supportEnd is the end of an element and the same on all tiles. The kernels'
// code comes first; each tile's supervisor program and rows follow it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PLACEMENT_SUPPORTSTORAGE_H
#define TILE_PLACEMENT_SUPPORTSTORAGE_H

#include "tile/Placement/Program.h"

namespace tile {

/// The end of the kernels' code. The entry point holds one jump.
constexpr uint32_t kKernelCodeEnd =
    kRuntimeStateEnd + kKernelCodeBytes - (kHostWindowBegin - kEntryPoint) + 8;
/// Only memory below this address is executable.
constexpr uint32_t kMaxSupportEnd = kInterleavedBegin;

/// Guesses, from the transfers alone, the bytes of all rows of each logical
/// tile.
std::vector<int64_t> estimateRowBytes(const Program &program);

/// The words that a tile saves by storing `members` rows of `rowWords` once,
/// less the tables and calls that patch the `patched` words in which they
/// differ.
constexpr int64_t getWordsSavedBySharing(int64_t members, int64_t rowWords,
                                         int64_t patched) {
  constexpr int kPatchCallWords = 4;
  return (members - 1) * rowWords -
         (patched ? patched + members * (patched + kPatchCallWords) : 0);
}

/// What the tile that needs the most support storage needs.
struct SupportNeed {
  int tile = 0;
  /// Its supervisor program and rows.
  int64_t bytes = 0;

  /// May exceed kMaxSupportEnd.
  int64_t getSupportEnd() const;
};

/// `rowBytes` is indexed by logical tile, or empty to leave rows out.
SupportNeed getSupportNeed(const Program &program, ArrayRef<int64_t> rowBytes);

} // namespace tile

#endif // TILE_PLACEMENT_SUPPORTSTORAGE_H
