//===- CycleFormula.cpp - A kernel's cycles, from its trip counts ---------===//

#include "tile/Target/CostModel/CycleFormula.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/Support/MathExtras.h"

#include <array>

using namespace tile;

int64_t Trips::evaluate(ArrayRef<int32_t> block) const {
  switch (kind) {
  case Kind::Constant:
    return constant;
  case Kind::Count:
    return int64_t{block[word]} + constant;
  case Kind::AtLeast:
    return block[word] >= constant;
  case Kind::Below:
    return block[word] < constant;
  }
  llvm_unreachable("unknown kind of trips");
}

/// One trip of a region that a worker runs.
static int64_t evaluateTrip(const CycleFormula &region,
                            ArrayRef<int32_t> block) {
  int64_t cycles = region.perTrip;
  for (const CycleFormula &inner : region.within) {
    int64_t trips = inner.trips.evaluate(block);
    cycles +=
        inner.before +
        (trips <= 0 ? inner.ifSkipped
                    : inner.ifEntered + trips * evaluateTrip(inner, block));
  }
  return cycles;
}

namespace {
/// Follows the supervisor through one call.
class Clock {
public:
  explicit Clock(ArrayRef<int32_t> table) : table(table) {}

  void run(const CycleFormula &region);

  int64_t now = 0;

private:
  ArrayRef<int32_t> getBlock(int number) const {
    size_t words = table.size() / kNumWorkers;
    return table.slice(number * words, words);
  }
  void launch(const CycleFormula &routine);
  /// The cycles by which the worker that has block 0 would start after the
  /// first.
  int getDelay() const { return llvm::mod(anchor - now, kNumWorkers); }

  ArrayRef<int32_t> table;
  /// When the workers took their blocks.
  int64_t anchor = 0;
  /// The cycles of each block, in the routines met so far.
  SmallVector<std::pair<const CycleFormula *, std::array<int64_t, kNumWorkers>>,
              6>
      routines;
};
} // namespace

void Clock::launch(const CycleFormula &routine) {
  auto *known = llvm::find_if(
      routines, [&](const auto &entry) { return entry.first == &routine; });
  if (known == routines.end()) {
    known = &routines.emplace_back();
    known->first = &routine;
    for (auto [number, cycles] : llvm::enumerate(known->second))
      cycles = evaluateTrip(routine, getBlock(number));
  }
  if (!routine.keepsBlocks)
    anchor = now;
  // Workers start one cycle apart.
  int64_t last = 0, delay = getDelay();
  for (int64_t cycles : known->second)
    last = std::max(last, delay++ % kNumWorkers + cycles);
  now += last;
}

void Clock::run(const CycleFormula &region) {
  now += region.before;
  if (region.isLaunch)
    return launch(region);
  int64_t trips = region.trips.evaluate(getBlock(0));
  if (trips <= 0) {
    now += region.ifSkipped;
    return;
  }
  // A trip depends only on the delay, so trips soon fall into a cycle. For each
  // delay, these are the trips that were left, and the time.
  std::array<std::pair<int64_t, int64_t>, kNumWorkers> seen = {};
  while (trips > 0) {
    auto [left, then] = std::exchange(seen[getDelay()], {trips, now});
    if (int64_t period = left - trips; left != 0 && period <= trips) {
      int64_t skipped = trips / period * (now - then);
      now += skipped;
      anchor += skipped;
      trips %= period;
      seen = {};
      continue;
    }
    for (const CycleFormula &inner : region.within)
      run(inner);
    now += region.perTrip;
    --trips;
  }
  now += region.ifEntered;
}

int64_t CycleFormula::evaluate(ArrayRef<int32_t> table) const {
  Clock clock(table);
  clock.run(*this);
  return clock.now;
}
