//===- RowStorage.h - Where a tile keeps its rows ---------------*- C++ -*-===//

#ifndef TILE_PLACEMENT_ROWSTORAGE_H
#define TILE_PLACEMENT_ROWSTORAGE_H

#include "tile/Target/Supervisor/MemoryMap.h"

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace tile {

/// What a program needs in order to run one row.
struct RowEntry {
  uint32_t offset = 0;
  /// For a shared row, the words to patch first, and the offsets of the tables
  /// that say where and with what.
  uint32_t patchedWords = 0;
  uint32_t sites = 0;
  uint32_t values = 0;
};

/// A tile's rows and then their patch tables, at offsets from `map.rows`.
struct RowStorage {
  struct Block {
    uint32_t offset;
    /// The first of the given rows that it serves.
    size_t row;
  };
  struct PatchTable : Block {
    /// Positions in that row. The table holds the words there, or if
    /// `holdsSites` their addresses.
    SmallVector<uint32_t> positions;
    bool holdsSites;
  };

  /// One for each of the given rows.
  std::vector<RowEntry> entries;
  std::vector<Block> rows;
  std::vector<PatchTable> patchTables;
  /// With the rows and the patches.
  SupportSizes sizes;
  MemoryMap map;
};

/// Lays out a tile whose program enters `rows` in turn. `sizes` gives all else,
/// and counts no patch. Rows that differ in at most `maxPatchedWords` send
/// addresses are shared if that saves memory. Patches cost cycles, so more are
/// taken only as far as the tile does not fit below `buffersBegin`.
RowStorage storeRows(const SupportSizes &sizes,
                     ArrayRef<ArrayRef<uint32_t>> rows, uint32_t buffersBegin,
                     uint32_t maxPatchedWords = 0);

} // namespace tile

#endif // TILE_PLACEMENT_ROWSTORAGE_H
