//===- Status.cpp - The faults that tiles report --------------------------===//

#include "Status.h"

#include "tile/Simulator/KernelCalls.h"
#include "tile/Support/Error.h"

#include "llvm/Support/Endian.h"

using namespace tile;

/// Comes after every real step.
constexpr uint32_t kUnknownStep = UINT32_MAX;

/// The step of the kernel call that returns to `address`.
static uint32_t findStep(uint32_t address, const TileImage &image,
                         const DebugInfo &debug) {
  std::vector<uint32_t> sites = findKernelCalls(image, debug);
  size_t calls = llvm::lower_bound(sites, address) - sites.begin();
  return calls - 1 < image.callSteps.size() ? image.callSteps[calls - 1]
                                            : kUnknownStep;
}

llvm::Error tile::checkStatus(const Package &package,
                              ArrayRef<uint8_t> status) {
  std::optional<uint32_t> first;
  for (const TileImage &image : package.tiles) {
    if (image.statusAddress == 0 || status.empty())
      continue;
    for (uint32_t word = 0; word < kStatusWords; ++word)
      if (uint32_t address = llvm::support::endian::read32le(&status[4 * word]))
        first = std::min(first.value_or(kUnknownStep),
                         findStep(address, image, package.debug));
    status = status.drop_front(4 * kStatusWords);
  }
  if (!first)
    return llvm::Error::success();
  if (*first == kUnknownStep || package.debug.steps[*first].fault.empty())
    return makeError("a tile reports a fault that the package does not name");
  return makeError("{0}", package.debug.steps[*first].fault);
}
