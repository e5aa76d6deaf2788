//===- KernelCalls.h - Where a program calls kernels ------------*- C++ -*-===//

#ifndef TILE_SIMULATOR_KERNELCALLS_H
#define TILE_SIMULATOR_KERNELCALLS_H

#include "tile/Package/Package.h"

namespace tile {

/// The address of each call of a kernel in the tile's program, in the order of
/// TileImage::callSteps.
std::vector<uint32_t> findKernelCalls(const TileImage &image,
                                      const DebugInfo &debug);

} // namespace tile

#endif // TILE_SIMULATOR_KERNELCALLS_H
