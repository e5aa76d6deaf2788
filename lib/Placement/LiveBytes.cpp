//===- LiveBytes.cpp - How full each tile is at each step -----------------===//

#include "tile/Placement/LiveBytes.h"

using namespace tile;

/// Packing loses some bytes, and code and rows are not yet known.
constexpr double kSafeShareOfSram = 0.65, kSafeShareOfPeak = 0.9;
/// So few fit the gaps of the fullest tile, and only a few phases pass a step.
constexpr int64_t kHarmlessBytes = 512;

LiveBytes::LiveBytes(const Program &program)
    : buffers(program.buffers), lifetimes(program.getLifetimes()),
      bytes(program.steps.size() + 2, std::vector<int64_t>(program.numTiles)) {
  for (auto [buffer, lifetime] : llvm::enumerate(lifetimes)) {
    addBuffer(buffer, bytes[lifetime.first]);
    addBuffer(buffer, bytes[lifetime.last + 1], /*sign=*/-1);
  }
  for (size_t step = 1; step < bytes.size(); ++step)
    for (auto [now, before] : llvm::zip(bytes[step], bytes[step - 1]))
      now += before;

  int64_t peak = 0;
  for (ArrayRef<int64_t> tiles : bytes)
    peak = std::max(peak, std::ranges::max(tiles));
  limit = int64_t(std::max(kSafeShareOfSram * (kSramEnd - kSramBegin),
                           kSafeShareOfPeak * double(peak)));
}

void LiveBytes::addBuffer(unsigned buffer, MutableArrayRef<int64_t> tiles,
                          int sign) const {
  const AllocationTable &table = buffers[buffer].allocations;
  int64_t copies = int64_t(sign) * std::max(buffers[buffer].members, 1);
  for (int tile = 0; tile < table.getTileLimit(); ++tile)
    tiles[tile] += copies * table.lookup(tile).bytes;
}

Program::Lifetime LiveBytes::getExtension(unsigned buffer, int step) const {
  auto [first, last] = lifetimes[buffer];
  return step < first ? Program::Lifetime{step, first - 1}
                      : Program::Lifetime{last + 1, step};
}

bool LiveBytes::canExtend(ArrayRef<unsigned> buffers, int step) const {
  std::vector<int64_t> added(bytes.front().size());
  int first = step, last = step;
  for (unsigned buffer : buffers)
    if (Program::Lifetime extension = getExtension(buffer, step);
        !extension.empty()) {
      addBuffer(buffer, added);
      first = std::min(first, extension.first);
      last = std::max(last, extension.last);
    }
  for (int each = first; each <= last; ++each)
    for (auto [live, more] : llvm::zip(bytes[each], added))
      if (more > kHarmlessBytes && live + more > limit)
        return false;
  return true;
}

void LiveBytes::extend(ArrayRef<unsigned> buffers, int step) {
  for (unsigned buffer : buffers) {
    auto [first, last] = getExtension(buffer, step);
    for (int each = first; each <= last; ++each)
      addBuffer(buffer, bytes[each]);
    Program::Lifetime &lifetime = lifetimes[buffer];
    lifetime = {std::min(lifetime.first, step), std::max(lifetime.last, step)};
  }
}
