//===- RowStorage.h - Where a tile keeps its rows ---------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_C600_TRANSFORMS_ROWSTORAGE_H
#define TILE_LIB_DIALECT_C600_TRANSFORMS_ROWSTORAGE_H

#include "tile/Dialect/C600/IR/Tables.h"

namespace tile::c600 {

/// What a program needs in order to run one row.
struct RowEntry {
  uint32_t address = 0;
  /// For a shared row, the words to patch first, and the addresses of the
  /// tables that say where and with what.
  uint32_t patchedWords = 0;
  uint32_t sites = 0;
  uint32_t values = 0;
};

struct RowStorage {
  struct Block {
    uint32_t address;
    Shared<Words> words;
    /// The first of the given rows that it serves.
    size_t row;
  };

  /// One for each of the given rows.
  std::vector<RowEntry> entries;
  std::vector<Block> rows;
  std::vector<Block> patchTables;
  uint32_t rowsEnd = 0;
  uint32_t end = 0;
};

/// Lays out `rows` and then their patch tables from `begin`. Rows that differ
/// in at most `maxPatchedWords` send addresses are shared if that saves memory.
RowStorage storeRows(ArrayRef<Shared<Words>> rows, uint32_t begin,
                     uint32_t maxPatchedWords);

} // namespace tile::c600

#endif // TILE_LIB_DIALECT_C600_TRANSFORMS_ROWSTORAGE_H
