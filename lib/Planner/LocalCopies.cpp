//===- LocalCopies.cpp - Moves data within one tile -----------------------===//

#include "tile/Planner/LocalCopies.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;

static bool haveSameLoops(const CopyNest &first, const CopyNest &second) {
  return llvm::equal(first.loops, second.loops, [](CopyLoop a, CopyLoop b) {
    return std::tie(a.count, a.sourceStride, a.destinationStride) ==
           std::tie(b.count, b.sourceStride, b.destinationStride);
  });
}

/// Wraps each series of like nests at a constant distance in one more loop.
static std::vector<CopyNest> rollUp(ArrayRef<CopyNest> nests) {
  std::vector<CopyNest> rolled;
  while (!nests.empty()) {
    CopyNest &nest = rolled.emplace_back(nests.front());
    CopyLoop loop{1, 0, 0};
    if (nests.size() > 1)
      loop = {1, nests[1].source - nest.source,
              nests[1].destination - nest.destination};
    for (const CopyNest &next : nests.drop_front()) {
      if (next.source != nest.source + loop.count * loop.sourceStride ||
          next.destination !=
              nest.destination + loop.count * loop.destinationStride ||
          !haveSameLoops(nest, next))
        break;
      ++loop.count;
    }
    if (loop.count > 1)
      nest.loops.insert(nest.loops.begin(), loop);
    nests = nests.drop_front(loop.count);
  }
  return rolled;
}

namespace {
/// Finds the cheapest kernels for a nest.
struct CopyLowering {
  int elementBytes;
  int sourceBuffer, destinationBuffer;

  Calls lower(const CopyNest &nest) const;

private:
  Call makeCall(Kernel kernel, int64_t source, int64_t destination) const {
    return {std::move(kernel),
            {{destinationBuffer, destination * elementBytes},
             {sourceBuffer, source * elementBytes}}};
  }
  Call rearrange(const CopyNest &nest) const;
  /// Copies whole words, with one call for the innermost `depth` loops.
  void copyWords(const CopyNest &nest, size_t depth, int wordBytes,
                 Calls &calls) const;
  /// The widest word, 8 or 4 bytes, in which the nest can move; otherwise 0.
  int getWordBytes(const CopyNest &nest) const;
};
} // namespace

Call CopyLowering::rearrange(const CopyNest &nest) const {
  int64_t source = nest.source, destination = nest.destination;
  for (CopyLoop loop : nest.loops) {
    source += std::min<int64_t>(0, loop.sourceStride * (loop.count - 1));
    destination +=
        std::min<int64_t>(0, loop.destinationStride * (loop.count - 1));
  }
  CopyLoop single{1, 1, 1};
  return makeCall(Kernel::rearrange(elementBytes, nest.loops.empty()
                                                      ? ArrayRef(single)
                                                      : nest.loops),
                  source, destination);
}

int CopyLowering::getWordBytes(const CopyNest &nest) const {
  if (nest.loops.empty() || nest.loops.back().sourceStride != 1 ||
      nest.loops.back().destinationStride != 1)
    return 0;
  int64_t bits = nest.source | nest.destination | nest.loops.back().count;
  for (CopyLoop loop : llvm::drop_end(nest.loops))
    bits |= loop.sourceStride | loop.destinationStride;
  bits *= elementBytes;
  return bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 0;
}

void CopyLowering::copyWords(const CopyNest &nest, size_t depth, int wordBytes,
                             Calls &calls) const {
  CopyLoop outer = nest.loops.front();
  if (nest.loops.size() > depth) {
    CopyNest inner = nest;
    inner.loops.erase(inner.loops.begin());
    for (int64_t pass = 0; pass < outer.count; ++pass) {
      copyWords(inner, depth, wordBytes, calls);
      inner.source += outer.sourceStride;
      inner.destination += outer.destinationStride;
    }
    return;
  }
  int64_t bytes = nest.loops.back().count * elementBytes;
  Kernel kernel =
      nest.loops.size() == 1
          ? Kernel::copy(bytes, wordBytes)
          : Kernel::copyStrided(
                outer.count, bytes, outer.sourceStride * elementBytes,
                outer.destinationStride * elementBytes, wordBytes);
  calls.push_back(makeCall(kernel, nest.source, nest.destination));
}

Calls CopyLowering::lower(const CopyNest &nest) const {
  Calls best = {rearrange(nest)};
  int wordBytes = getWordBytes(nest);
  for (size_t depth = 1; wordBytes != 0 && depth <= 2; ++depth) {
    Calls calls;
    copyWords(nest, depth, wordBytes, calls);
    if (calls.front().kernel.isValid() &&
        getCost(calls).cycles <= getCost(best).cycles)
      best = std::move(calls);
  }
  return best;
}

void planner::appendLocalCopies(std::vector<CopyNest> nests, int elementBytes,
                                int sourceBuffer, int destinationBuffer,
                                Calls &calls) {
  // Deeper nests save next to nothing.
  constexpr int kMostRounds = 5;
  for (int round = 0; round < kMostRounds && nests.size() > 1; ++round)
    nests = rollUp(nests);
  CopyLowering lowering{elementBytes, sourceBuffer, destinationBuffer};
  for (const CopyNest &nest : nests)
    llvm::append_range(calls, lowering.lower(nest));
}
