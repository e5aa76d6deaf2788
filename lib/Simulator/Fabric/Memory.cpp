//===- Memory.cpp - The tiles' SRAM ---------------------------------------===//

#include "Memory.h"

#include "tile/Support/Error.h"
#include "tile/Support/MappedMemory.h"

#include <linux/mman.h>
#include <sys/mman.h>

using namespace tile;
using namespace tile::sim;

AddressRanges sim::unite(std::vector<AddressRange> ranges) {
  llvm::sort(ranges);
  AddressRanges united;
  for (AddressRange range : ranges)
    united.insert(range);
  return united;
}

AddressRanges sim::subtract(const AddressRanges &from,
                            const AddressRanges &holes) {
  AddressRanges rest;
  for (AddressRange range : from) {
    uint64_t start = range.start();
    const auto *hole = llvm::partition_point(
        holes, [&](AddressRange other) { return other.end() <= start; });
    for (; hole != holes.end() && hole->start() < range.end(); ++hole) {
      rest.insert({start, std::max(start, hole->start())});
      start = hole->end();
    }
    rest.insert({start, std::max(start, range.end())});
  }
  return rest;
}

llvm::Expected<Sram> Sram::allocate() {
  auto block = mapMemory(kNumTiles * kTileStride, "the tiles' memory");
  if (!block)
    return block.takeError();
  return Sram(*block);
}

void Sram::expectDenseUse() const {
  madvise(block.base(), block.allocatedSize(), MADV_HUGEPAGE);
  madvise(block.base(), block.allocatedSize(), MADV_COLLAPSE);
}
