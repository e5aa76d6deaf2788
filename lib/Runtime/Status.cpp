//===- Status.cpp - The faults that tiles report --------------------------===//

#include "Status.h"

#include "tile/Simulator/KernelCalls.h"
#include "tile/Support/Error.h"

#include "llvm/Support/Endian.h"

using namespace tile;

/// The step of the kernel call that returns to `address`, if the package names
/// a fault for it.
static std::optional<uint32_t> findStep(uint32_t address,
                                        ArrayRef<uint32_t> sites,
                                        const TileImage &image,
                                        const DebugInfo &debug) {
  size_t call = llvm::find(sites, address - 4) - sites.begin();
  if (call >= std::min(sites.size(), image.callSteps.size()) ||
      debug.steps[image.callSteps[call]].fault.empty())
    return std::nullopt;
  return image.callSteps[call];
}

llvm::Error tile::checkStatus(const Package &package,
                              ArrayRef<uint8_t> status) {
  std::optional<uint32_t> first;
  std::string stray;
  for (const TileImage &image : package.tiles) {
    if (image.statusAddress == 0 || status.empty())
      continue;
    std::vector<uint32_t> sites;
    for (uint32_t word = 0; word < kStatusWords; ++word) {
      uint32_t address = llvm::support::endian::read32le(&status[4 * word]);
      if (address == 0)
        continue;
      if (sites.empty())
        sites = findKernelCalls(image, package.debug);
      if (std::optional<uint32_t> step =
              findStep(address, sites, image, package.debug))
        first = std::min(*step, first.value_or(*step));
      else if (stray.empty())
        stray = llvm::formatv("tile {0} reports a fault that the package does "
                              "not name: its status holds {1:x}",
                              toLogical(image.physicalTile), address);
    }
    status = status.drop_front(4 * kStatusWords);
  }
  if (first)
    return makeError("{0}", package.debug.steps[*first].fault);
  return stray.empty() ? llvm::Error::success() : makeError("{0}", stray);
}
