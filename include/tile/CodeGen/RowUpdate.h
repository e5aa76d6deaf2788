//===- RowUpdate.h - Rows written at computed positions ---------*- C++ -*-===//

#ifndef TILE_CODEGEN_ROWUPDATE_H
#define TILE_CODEGEN_ROWUPDATE_H

#include "tile/Target/Layout/Layout.h"

namespace tile {

/// One tile's share of a mid.update. Buffer 0 is its shard of the whole, which
/// changes in place. Buffer 1 has `count` rows for each of its matrices, padded
/// as the shard's are, and buffer 2 their positions.
struct RowUpdate {
  /// Of rank 3. The grain of its order is a power of two.
  Shard shard;
  int elementBytes;
  int64_t count;
  /// Whether each matrix has positions of its own.
  bool hasOwnPositions;
  /// Whether no two rows go to one place, so that their order is free.
  bool areDistinct;
};

} // namespace tile

#endif // TILE_CODEGEN_ROWUPDATE_H
