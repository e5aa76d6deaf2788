//===- Upgrade.cpp - Reads the packages of earlier releases ---------------===//

#include "tile/Upgrade/Upgrade.h"

#include "Relink.h"

#include "tile/Support/File.h"

using namespace tile;

/// It names its kernels, and only keeps room for their code.
constexpr uint32_t kNamedKernelsVersion = 1001;

llvm::Expected<Package> tile::readUpgradedPackage(StringRef bytes) {
  if (getPackageVersion(bytes) != kNamedKernelsVersion)
    return readPackage(bytes);
  llvm::Expected<Package> package =
      readPackageFields(bytes, kNamedKernelsVersion);
  if (!package)
    return package;
  // That room has the kind that routines have today.
  for (TileImage &image : package->tiles)
    std::erase_if(image.segments, [](const Segment &segment) {
      return segment.kind == SegmentKind::Routine;
    });
  if (llvm::Error error = package->verify())
    return error;
  llvm::Expected<upgrade::KernelTable> kernels =
      upgrade::readKernelTable(bytes);
  if (!kernels)
    return kernels.takeError();
  if (llvm::Error error = upgrade::relink(*package, *kernels))
    return makeError("this package of version {0} cannot be upgraded, so "
                     "compile its model again: {1}",
                     kNamedKernelsVersion, toString(std::move(error)));
  return package;
}

llvm::Expected<Package> tile::readUpgradedPackageFile(StringRef path) {
  return parseFile(path, readUpgradedPackage);
}
