//===- CycleFormula.cpp - A kernel's cycles, from its trip counts ---------===//

#include "tile/Target/CostModel/CycleFormula.h"
#include "tile/Target/Machine.h"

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

static int64_t evaluateRegion(const CycleFormula &region,
                              ArrayRef<int32_t> table, int worker) {
  size_t words = table.size() / kNumWorkers;
  auto evaluateTrip = [&](int worker) {
    int64_t cycles = region.perTrip;
    for (const CycleFormula &inner : region.within)
      cycles += evaluateRegion(inner, table, worker);
    return cycles;
  };
  if (region.isLaunch) {
    // Workers start one cycle apart.
    int64_t last = 0;
    for (int started = 0; started < kNumWorkers; ++started)
      last = std::max(last, started + evaluateTrip(started));
    return last;
  }
  int64_t trips = region.trips.evaluate(table.slice(worker * words, words));
  return trips <= 0 ? region.ifSkipped
                    : region.ifEntered + trips * evaluateTrip(worker);
}

int64_t CycleFormula::evaluate(ArrayRef<int32_t> table) const {
  return evaluateRegion(*this, table, /*worker=*/0);
}
