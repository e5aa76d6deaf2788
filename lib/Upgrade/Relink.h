//===- Relink.h - Gives an old package its machine code ---------*- C++ -*-===//

#ifndef TILE_LIB_UPGRADE_RELINK_H
#define TILE_LIB_UPGRADE_RELINK_H

#include "NamedKernel.h"

#include "tile/Package/Package.h"

namespace tile::upgrade {

/// Replaces the images of `package`, which must verify and whose programs call
/// `kernels`. Buffers keep their addresses, and rows their words.
llvm::Error relink(Package &package, const KernelTable &kernels);

} // namespace tile::upgrade

#endif // TILE_LIB_UPGRADE_RELINK_H
