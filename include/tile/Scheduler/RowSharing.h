//===- RowSharing.h - Rows that differ only in send addresses ---*- C++ -*-===//

#ifndef TILE_SCHEDULER_ROWSHARING_H
#define TILE_SCHEDULER_ROWSHARING_H

#include "tile/Support/LLVM.h"

#include <cstdint>
#include <vector>

namespace tile {

/// Rows of one tile that can be stored once.
struct SharedRow {
  /// Ascending indices of two or more rows.
  SmallVector<uint32_t> members;
  /// The words in which they differ. Before a member runs, its own values must
  /// be written there. Identical rows have none.
  SmallVector<uint32_t> patchedWords;
};

/// Groups the encoded `rows` of one tile, from different phases, that differ in
/// nothing but at most `maxPatchedWords` send addresses.
std::vector<SharedRow> findSharedRows(ArrayRef<ArrayRef<uint32_t>> rows,
                                      uint32_t maxPatchedWords);

} // namespace tile

#endif // TILE_SCHEDULER_ROWSHARING_H
