//===- Hazards.cpp - Accesses to SRAM whose order matters -----------------===//

#include "Hazards.h"

#include <map>

using namespace tile;
using namespace tile::scheduler;

static unsigned getFirstWord(const Access &access) {
  return (access.address - kSramBegin) / 4;
}

bool HazardFinder::hasHazards(ArrayRef<Access> accesses) {
  auto meetsWrite = [&](const Access &access) {
    unsigned first = getFirstWord(access);
    return written.find_first_in(first, first + access.words) >= 0;
  };
  auto writes = llvm::make_filter_range(
      accesses, [](const Access &access) { return access.isWrite; });

  bool found = false;
  for (const Access &write : writes) {
    found = found || meetsWrite(write);
    written.set(getFirstWord(write), getFirstWord(write) + write.words);
  }
  for (const Access &access : accesses)
    found = found || (!access.isWrite && meetsWrite(access));
  for (const Access &write : writes)
    written.reset(getFirstWord(write), getFirstWord(write) + write.words);
  return found;
}

void HazardFinder::forEachHazard(
    ArrayRef<Access> accesses,
    function_ref<void(const Access &, const Access &)> visit) {
  /// Words with one history. A segment lasts until the next one begins.
  struct Segment {
    const Access *writer = nullptr;
    SmallVector<const Access *, 2> readers;
  };
  std::map<uint32_t, Segment> segments = {{0, {}}};
  auto cutAt = [&](uint32_t address) {
    auto after = segments.upper_bound(address);
    return segments.try_emplace(after, address, std::prev(after)->second);
  };

  for (const Access &access : accesses) {
    auto first = cutAt(access.address);
    auto end = cutAt(access.address + 4 * access.words);
    for (auto &[address, segment] : llvm::make_range(first, end)) {
      if (segment.writer)
        visit(*segment.writer, access);
      if (!access.isWrite) {
        segment.readers.push_back(&access);
        continue;
      }
      for (const Access *reader : segment.readers)
        visit(*reader, access);
    }
    if (access.isWrite) {
      first->second = {&access};
      segments.erase(std::next(first), end);
    }
  }
}
