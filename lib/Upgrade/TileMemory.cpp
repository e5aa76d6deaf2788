//===- TileMemory.cpp - A tile's buffers, and room for scratch ------------===//

#include "TileMemory.h"

#include "tile/Target/Supervisor/MemoryMap.h"

#include <bit>

using namespace tile;
using namespace tile::upgrade;
using llvm::AddressRange;

constexpr uint64_t kLeastScratchBytes = 1 << 10, kMostScratchBytes = 1 << 15;
constexpr uint64_t kAlignment = 8;

TileMemory::TileMemory(const TileImage &image)
    // No old buffer lay in the stacks' element.
    : scratch(kStacksEnd - kLeastScratchBytes, kStacksEnd) {
  for (AddressRange range : image.getAddresses(SegmentKind::Data))
    data.insert({llvm::alignDown(range.start(), kAlignment),
                 llvm::alignTo(range.end(), kAlignment)});

  // Code cannot use these regions, and work tables cannot use the first.
  for (AddressRange region : {AddressRange(kHostWindowBegin, kHostWindowEnd),
                              AddressRange(kInterleavedBegin, kLoadableEnd)}) {
    for (AddressRange gap : getGaps(region, data)) {
      uint64_t room =
          region.contains(kHostWindowBegin) ? gap.size() : gap.size() / 2;
      if (uint64_t size = std::bit_floor(std::min(room, kMostScratchBytes));
          size > scratch.size())
        scratch = {gap.start(), gap.start() + size};
    }
  }
}

llvm::AddressRanges TileMemory::getAllData() const {
  llvm::AddressRanges all = data;
  all.insert({scratch.start(),
              scratch.start() + llvm::alignTo(usedBytes, kAlignment)});
  return all;
}
