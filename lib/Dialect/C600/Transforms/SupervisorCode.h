//===- SupervisorCode.h - Generates a tile's supervisor program -*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_C600_TRANSFORMS_SUPERVISORCODE_H
#define TILE_LIB_DIALECT_C600_TRANSFORMS_SUPERVISORCODE_H

#include "RowStorage.h"

namespace tile::c600 {

/// What one symbol of a program stands for on its tile.
struct Callee {
  /// For a kernel, only the address has meaning.
  RowEntry entry;
  /// Whether the tile takes part in the phase.
  bool active = false;
};

/// Returns the words of a program that starts at `address`. `callees` has an
/// entry for each symbol that the commands use.
Words generateCode(ArrayRef<Command> commands, ArrayRef<Callee> callees,
                   uint32_t address);

/// The one word that goes to `address`.
uint32_t generateJump(uint32_t address);

} // namespace tile::c600

#endif // TILE_LIB_DIALECT_C600_TRANSFORMS_SUPERVISORCODE_H
