//===- LocalCopies.cpp - Moves data within one tile -----------------------===//

#include "tile/Planner/LocalCopies.h"

#include "tile/Planner/StepCalls.h"

#include "llvm/Support/MathExtras.h"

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
static std::vector<CopyNest> rollUpOnce(ArrayRef<CopyNest> nests) {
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

static std::vector<CopyNest> rollUp(std::vector<CopyNest> nests,
                                    bool mayReorder = false) {
  // Deeper nests save next to nothing.
  constexpr int kMostRounds = 5;
  for (int round = 0; round < kMostRounds && nests.size() > 1; ++round) {
    if (mayReorder)
      llvm::stable_sort(nests, [](const CopyNest &a, const CopyNest &b) {
        return a.loops < b.loops;
      });
    nests = rollUpOnce(nests);
  }
  return nests;
}

void planner::appendLocalCopies(KernelLibrary &library,
                                std::vector<CopyNest> nests, ScalarType type,
                                int sourceBuffer, int destinationBuffer,
                                Calls &calls, bool mayConstrainBanks) {
  int64_t size = getByteSize(type);
  for (const CopyNest &copy : rollUp(std::move(nests))) {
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

static constexpr ScalarType kWord = ScalarType::I32;

/// The words that cover `gap`, as the destination of a copy.
static CopyNest getWords(Gap gap) {
  int64_t begin = llvm::alignDown(gap.begin, kBufferUnit) / getByteSize(kWord);
  int64_t end = llvm::alignTo(gap.end, kBufferUnit) / getByteSize(kWord);
  return {0, begin, {{end - begin, 0, 1}}};
}

static Calls getFillCalls(KernelLibrary &library, ArrayRef<CopyNest> nests,
                          int buffer) {
  Calls calls;
  for (const CopyNest &words : nests) {
    Nest nest{
        .outputs = {{kWord, {buffer, words.destination * getByteSize(kWord)}}}};
    for (CopyNest::Loop loop : words.loops) {
      nest.extents.push_back(loop.count);
      nest.outputs[0].strides.push_back(loop.destinationStride);
    }
    library.appendCalls(library.getZero(kWord), nest, calls);
  }
  return calls;
}

void planner::appendFills(KernelLibrary &library, ArrayRef<Gap> gaps,
                          int buffer, Calls &calls) {
  // Gaps in a more ragged pattern are not worth the calls.
  constexpr size_t kMostCalls = 6;

  if (gaps.empty())
    return;
  Calls best = getFillCalls(
      library, getWords({gaps.front().begin, gaps.back().end}), buffer);
  // Neighbours that share a word become one, so that no two workers store it.
  SmallVector<Gap> apart;
  for (Gap gap : gaps) {
    if (!apart.empty() && llvm::alignTo(apart.back().end, kBufferUnit) >=
                              llvm::alignDown(gap.begin, kBufferUnit))
      apart.back().end = gap.end;
    else
      apart.push_back(gap);
  }
  std::vector<CopyNest> words;
  llvm::transform(apart, std::back_inserter(words), getWords);
  // Series may take turns, as the ends of lines and of images do.
  std::vector<CopyNest> nests = std::min(
      rollUp(words), rollUp(words, /*mayReorder=*/true),
      [](const auto &a, const auto &b) { return a.size() < b.size(); });
  if (apart.size() > 1 && nests.size() <= kMostCalls)
    if (Calls each = getFillCalls(library, nests, buffer);
        getCost(each).cycles < getCost(best).cycles)
      best = std::move(each);
  llvm::move(best, std::back_inserter(calls));
}
