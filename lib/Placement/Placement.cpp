//===- Placement.cpp - Addresses for buffers ------------------------------===//

#include "tile/Placement/Placement.h"

#include "tile/Support/Parallel.h"

#include "TilePacker.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <ranges>

using namespace tile;

/// Neighbouring tiles pass a strategy on, in runs that do not depend on the
/// number of threads.
constexpr int kTilesPerRun = 46;

namespace {
struct Peak {
  int step = 0;
  int64_t bytes = 0;
};
} // namespace

static Peak findPeak(const TileNeeds &needs, size_t numSteps) {
  std::vector<int64_t> change(numSteps + 2);
  for (const Block &block : needs.blocks) {
    change[block.lifetime.first] += block.getTotalBytes();
    change[block.lifetime.last + 1] -= block.getTotalBytes();
  }
  Peak peak;
  int64_t live = 0;
  for (auto [step, bytes] : llvm::enumerate(change)) {
    live += bytes;
    if (live > peak.bytes)
      peak = {int(step), live};
  }
  return peak;
}

static int64_t getCapacity(const TileNeeds &needs, int64_t supportEnd) {
  return std::max<int64_t>(kLoadableEnd - supportEnd, 0) + kHostWindowEnd -
         kHostWindowBegin + needs.getSpareBytes();
}

static Overflow describeOverflow(const TileNeeds &needs, int tile, Peak peak,
                                 int64_t supportEnd) {
  Overflow overflow;
  overflow.tile = tile;
  overflow.step = peak.step;
  overflow.needed = peak.bytes;
  overflow.available = getCapacity(needs, supportEnd);
  overflow.support = kLoadableEnd - kSramBegin - overflow.available;
  for (const Block &block : needs.blocks) {
    if (!block.lifetime.overlaps({peak.step, peak.step}))
      continue;
    overflow.live.push_back({block.buffer, block.getTotalBytes()});
    if (block.constant)
      overflow.permanent += block.getTotalBytes();
  }
  llvm::sort(overflow.live, [](Overflow::Entry a, Overflow::Entry b) {
    return std::pair(b.bytes, a.buffer) < std::pair(a.bytes, b.buffer);
  });
  return overflow;
}

/// Returns the first tile that cannot be packed.
static std::optional<int> packTiles(const Program &program,
                                    MutableArrayRef<TileNeeds> needs,
                                    uint32_t supportEnd) {
  std::vector<float> importance;
  importance.reserve(program.steps.size());
  for (const Program::Step &step : program.steps)
    importance.push_back(step.executions);
  std::atomic<int> firstFailure = program.numTiles;
  parallelFor(
      0, llvm::divideCeil(program.numTiles, kTilesPerRun), [&](int run) {
        TilePacker::Strategy strategy;
        strategy.entries.resize(program.buffers.size());
        for (int tile = run * kTilesPerRun;
             tile < std::min<int>((run + 1) * kTilesPerRun, firstFailure);
             ++tile) {
          if (TilePacker(needs[tile], supportEnd, importance).pack(strategy))
            continue;
          int known = firstFailure;
          while (tile < known &&
                 !firstFailure.compare_exchange_weak(known, tile))
            ;
        }
      });
  if (firstFailure == program.numTiles)
    return std::nullopt;
  return firstFailure;
}

static void storeAddresses(Program &program, ArrayRef<TileNeeds> needs) {
  for (auto [tile, ofTile] : llvm::enumerate(needs))
    for (const Block &block : ofTile.blocks)
      program.buffers[block.buffer].allocations.set(tile, block.allocation);
}

std::optional<Overflow> tile::place(Program &program, int64_t leastSupportEnd,
                                    int64_t wishedSupportEnd) {
  std::vector<TileNeeds> needs = collectNeeds(program);
  auto peaks = llvm::map_to_vector(needs, [&](const TileNeeds &ofTile) {
    return findPeak(ofTile, program.steps.size());
  });
  int fullest = *std::ranges::max_element(
      std::views::iota(0, program.numTiles), {}, [&](int tile) {
        return peaks[tile].bytes - needs[tile].getSpareBytes();
      });

  if (leastSupportEnd > kLoadableEnd)
    return describeOverflow(needs[fullest], fullest, peaks[fullest],
                            leastSupportEnd);
  for (uint32_t end = std::clamp<int64_t>(
           wishedSupportEnd, leastSupportEnd,
           llvm::alignDown(kLoadableEnd, kExecutableElementBytes));
       ; end -= kExecutableElementBytes) {
    std::optional<int> failure =
        peaks[fullest].bytes > getCapacity(needs[fullest], end)
            ? fullest
            : packTiles(program, needs, end);
    if (!failure) {
      storeAddresses(program, needs);
      program.supportEnd = end;
      return std::nullopt;
    }
    if (end <= leastSupportEnd)
      return describeOverflow(needs[*failure], *failure, peaks[*failure], end);
  }
}

bool tile::improvePlacement(Program &program, ArrayRef<float> importance) {
  std::vector<TileNeeds> needs = collectNeeds(program);
  std::atomic<bool> moved = false;
  parallelForEach(needs, [&](TileNeeds &ofTile) {
    TilePacker packer(ofTile, program.supportEnd, importance);
    packer.adoptAddresses();
    if (packer.improve())
      moved = true;
  });
  storeAddresses(program, needs);
  return moved;
}

std::vector<int64_t> tile::getContendedWords(const Program &program) {
  std::vector<int64_t> worst(program.steps.size());
  for (const TileNeeds &needs : collectNeeds(program)) {
    std::vector<float> words(worst.size());
    for (const Conflict &conflict : needs.conflicts)
      words[conflict.step] += needs.getContendedWords(conflict);
    for (auto [most, here] : llvm::zip(worst, words))
      most = std::max<int64_t>(most, here);
  }
  return worst;
}
