//===- Delivery.cpp - How a piece of a tensor reaches its tiles -----------===//

#include "tile/Planner/Delivery.h"

#include "tile/Planner/LocalCopies.h"
#include "tile/Planner/StepCalls.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;

static constexpr int64_t kWordBytes = 4;

namespace {
/// An element that cannot travel in its own word straight to its place.
struct Stray {
  int tile;
  int64_t source, destination;

  auto operator<=>(const Stray &) const = default;
};

class DeliveryPlanner {
public:
  DeliveryPlanner(KernelLibrary &library, const DeliveryTarget &target)
      : library(library), target(target), size(getByteSize(target.type)) {
    delivery.tiles = target.tiles;
  }

  Delivery plan(ArrayRef<Run> runs) &&;

private:
  void fillGaps(ArrayRef<Run> runs);
  void addRemote(const Run &run);
  void addStrays(const Run &run, int64_t begin, int64_t end);
  void stageStrays();

  KernelLibrary &library;
  const DeliveryTarget &target;
  int64_t size;
  Delivery delivery;
  std::vector<Stray> strays;
};
} // namespace

/// The runs come later, and overwrite whatever else this zeroes.
void DeliveryPlanner::fillGaps(ArrayRef<Run> runs) {
  SmallVector<Gap> gaps;
  int64_t covered = 0;
  auto skipTo = [&](int64_t next) {
    if (covered < next)
      gaps.push_back({covered * size, next * size});
  };
  for (const Run &run : runs) {
    skipTo(run.destination);
    covered = run.destination + run.length;
  }
  skipTo(target.elements);
  appendFills(library, gaps, target.buffer, delivery.before);
}

void DeliveryPlanner::addStrays(const Run &run, int64_t begin, int64_t end) {
  for (int64_t element = begin; element < end; ++element)
    strays.push_back({run.tile, run.source + element * run.sourceStride,
                      run.destination + element});
}

void DeliveryPlanner::addRemote(const Run &run) {
  int64_t perWord = std::max<int64_t>(1, kWordBytes / size);
  if (run.sourceStride != 1 || (run.source - run.destination) % perWord != 0)
    return addStrays(run, 0, run.length);

  int64_t head = llvm::alignTo(run.destination, perWord) - run.destination;
  int64_t end = run.destination + run.length;
  // The last word of a buffer has room to spare.
  end = end == target.elements ? llvm::alignTo(end, perWord)
                               : llvm::alignDown(end, perWord);
  int64_t whole = end - run.destination - head;
  if (whole <= 0)
    return addStrays(run, 0, run.length);
  addStrays(run, 0, head);
  delivery.fetches.push_back(
      {run.tile,
       (run.source + head) * size,
       whole * size,
       {target.buffer, (run.destination + head) * size}});
  addStrays(run, head + whole, run.length);
}

/// Fetches the words that hold the strays, back to back, and rearranges them.
void DeliveryPlanner::stageStrays() {
  llvm::sort(strays);
  std::vector<CopyNest> nests;
  Fetch *fetch = nullptr;
  int64_t alignment = std::max(size, kWordBytes);
  for (const Stray &stray : strays) {
    int64_t begin = llvm::alignDown(stray.source * size, alignment);
    // Fetching a word or two too many is cheaper than another message.
    if (!fetch || fetch->tile != stray.tile ||
        begin > fetch->offset + fetch->bytes + 2 * kWordBytes)
      fetch = &delivery.fetches.emplace_back(
          Fetch{stray.tile, begin, 0, {kStaging, delivery.stagingBytes}});
    fetch->bytes = begin + alignment - fetch->offset;
    delivery.stagingBytes = fetch->to.offset + fetch->bytes;
    nests.push_back({(fetch->to.offset - fetch->offset) / size + stray.source,
                     stray.destination,
                     {}});
  }
  appendLocalCopies(library, std::move(nests), target.type, kStaging,
                    target.buffer, delivery.after);
}

Delivery DeliveryPlanner::plan(ArrayRef<Run> runs) && {
  if (target.zeroGaps)
    fillGaps(runs);
  // A sender may hear its own multicast, but may not be its only listener.
  auto isLocal = [&](const Run &run) {
    return target.tiles.size() == 1 && run.tile == target.tiles.front();
  };
  delivery.isInPlace = delivery.before.empty() && runs.size() == 1 &&
                       isLocal(runs.front()) && runs.front().source == 0 &&
                       runs.front().sourceStride == 1 &&
                       runs.front().length == target.elements;

  std::vector<CopyNest> local;
  for (const Run &run : runs) {
    if (isLocal(run))
      local.push_back(
          {run.source, run.destination, {{run.length, run.sourceStride, 1}}});
    else
      addRemote(run);
  }
  appendLocalCopies(library, std::move(local), target.type, kSource,
                    target.buffer, delivery.before,
                    target.mayConstrainSource &&
                        isEasyToPlace(target.elements * size));
  stageStrays();
  return std::move(delivery);
}

Delivery planner::planDelivery(KernelLibrary &library,
                               const DeliveryTarget &target,
                               ArrayRef<Run> runs) {
  return DeliveryPlanner(library, target).plan(runs);
}
