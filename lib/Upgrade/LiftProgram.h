//===- LiftProgram.h - From old supervisor words to commands ----*- C++ -*-===//

#ifndef TILE_LIB_UPGRADE_LIFTPROGRAM_H
#define TILE_LIB_UPGRADE_LIFTPROGRAM_H

#include "tile/Dialect/C600/IR/Tables.h"

namespace tile::upgrade {

struct LiftedProgram {
  /// A call's `symbol` is the address that it calls, and its `pointers` are the
  /// registers from m2 on, scalars included. An exchange's is its number.
  std::vector<c600::Command> commands;
  /// The row of each exchange, as patched. Empty if the tile sits it out.
  std::vector<c600::Words> rows;
};

/// Recognises the sequences that the compiler of version 1001 wrote.
llvm::Expected<LiftedProgram> liftProgram(const TileImage &image);

} // namespace tile::upgrade

#endif // TILE_LIB_UPGRADE_LIFTPROGRAM_H
