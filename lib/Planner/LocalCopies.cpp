//===- LocalCopies.cpp - Moves data within one tile -----------------------===//

#include "tile/Planner/LocalCopies.h"

using namespace tile;
using namespace tile::planner;

CopyNest planner::getReordering(ArrayRef<int64_t> padded, StorageOrder from,
                                StorageOrder to) {
  // Each loop covers a range of its dimension's digits. The copy has a loop
  // wherever two of these ranges meet.
  CopyNest nest{0, 0, {}};
  for (const StorageLoop &write : to.getLoops(padded)) {
    for (const StorageLoop &read : from.getLoops(padded)) {
      int64_t step = std::max(read.step, write.step);
      int64_t end = std::min(read.step * read.count, write.step * write.count);
      if (read.dim == write.dim && step < end)
        nest.loops.push_back({end / step, read.stride * step / read.step,
                              write.stride * step / write.step});
    }
  }
  return nest;
}

/// Wraps each series of like nests at a constant distance in one more loop.
static std::vector<CopyNest> rollUp(ArrayRef<CopyNest> nests) {
  std::vector<CopyNest> rolled;
  while (!nests.empty()) {
    CopyNest &nest = rolled.emplace_back(nests.front());
    CopyNest::Loop loop{1, 0, 0};
    if (nests.size() > 1)
      loop = {1, nests[1].source - nest.source,
              nests[1].destination - nest.destination};
    for (const CopyNest &next : nests.drop_front()) {
      if (next.source != nest.source + loop.count * loop.sourceStride ||
          next.destination !=
              nest.destination + loop.count * loop.destinationStride ||
          next.loops != nest.loops)
        break;
      ++loop.count;
    }
    if (loop.count > 1)
      nest.loops.insert(nest.loops.begin(), loop);
    nests = nests.drop_front(loop.count);
  }
  return rolled;
}

void planner::appendLocalCopies(KernelLibrary &library,
                                std::vector<CopyNest> nests, ScalarType type,
                                int sourceBuffer, int destinationBuffer,
                                Calls &calls, bool mayConstrainBanks) {
  // Deeper nests save next to nothing.
  constexpr int kMostRounds = 5;
  for (int round = 0; round < kMostRounds && nests.size() > 1; ++round)
    nests = rollUp(nests);

  int64_t size = getByteSize(type);
  for (const CopyNest &copy : nests) {
    Walk to{type, {destinationBuffer, copy.destination * size}};
    Walk from{type, {sourceBuffer, copy.source * size}};
    Shape extents;
    for (CopyNest::Loop loop : copy.loops) {
      extents.push_back(loop.count);
      to.strides.push_back(loop.destinationStride);
      from.strides.push_back(loop.sourceStride);
    }
    library.appendCalls(library.getCopy(type),
                        {.extents = extents,
                         .outputs = {to},
                         .inputs = {from},
                         .mayConstrainBanks = mayConstrainBanks},
                        calls);
  }
}
