//===- VerifyCalls.h - The invariants of a package's calls ------*- C++ -*-===//

#ifndef TILE_LIB_PACKAGE_VERIFYCALLS_H
#define TILE_LIB_PACKAGE_VERIFYCALLS_H

#include "tile/Package/Package.h"

namespace tile {

/// Checks what a loader demands of `package.hostExchange`, and that the parts
/// of its files are the package's bindings and status.
llvm::Error verifyCalls(const Package &package);

} // namespace tile

#endif // TILE_LIB_PACKAGE_VERIFYCALLS_H
