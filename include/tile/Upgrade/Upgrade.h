//===- Upgrade.h - Reads the packages of earlier releases -------*- C++ -*-===//

#ifndef TILE_UPGRADE_UPGRADE_H
#define TILE_UPGRADE_UPGRADE_H

#include "tile/Package/Package.h"

namespace tile {

/// As `readPackage`, but also takes any earlier version that was released, and
/// generates the machine code that it lacks.
llvm::Expected<Package> readUpgradedPackage(StringRef bytes);
/// The same for the file at `path`, which errors name.
llvm::Expected<Package> readUpgradedPackageFile(StringRef path);

} // namespace tile

#endif // TILE_UPGRADE_UPGRADE_H
