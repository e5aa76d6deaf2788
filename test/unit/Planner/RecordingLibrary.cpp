//===- RecordingLibrary.cpp - Keeps nests, and compiles none --------------===//

#include "RecordingLibrary.h"

#include "tile/Target/Layout/StorageOrder.h"
#include "tile/Target/Machine/Machine.h"

#include <cstring>

using namespace tile;
using namespace tile::planner;

/// A fill, a copy and a sum all add up their inputs, so one serves for all.
class tile::planner::Computation {};
static constexpr Computation kAddInputs;

static constexpr int32_t kLaunchCycles = 120;

RecordingLibrary::RecordingLibrary() {
  kernel.numWords = 2;
  kernel.cycles = {.trips = {Trips::Kind::Count, 0, 0}, .perTrip = 1};
}

const Computation &RecordingLibrary::getCopy(ScalarType) { return kAddInputs; }
const Computation &RecordingLibrary::getZero(ScalarType) { return kAddInputs; }
const Computation &RecordingLibrary::getSum(ScalarType) { return kAddInputs; }
const Computation &RecordingLibrary::getDot(ScalarType, ScalarType) {
  return kAddInputs;
}
const Computation &RecordingLibrary::getMerge(ScalarType) { return kAddInputs; }
const Computation &RecordingLibrary::getQuantize(int) { return kAddInputs; }

static WorkTable makeTable(int64_t cycles, size_t nest) {
  WorkTable table(2 * kNumWorkers);
  table[0] = kLaunchCycles + cycles;
  table[1] = nest;
  return table;
}

void RecordingLibrary::appendCalls(const Computation &, const Nest &nest,
                                   Calls &calls) {
  std::lock_guard lock(mutex);
  calls.push_back(
      {&kernel, {}, makeTable(getNumElements(nest.extents) / 4, nests.size())});
  nests.push_back(nest);
}

void RecordingLibrary::appendCalls(const Gemm &gemm, Calls &calls) {
  int64_t panels =
      gemm.inner / getGrain(gemm.type) * gemm.columns / kPanelColumns;
  calls.push_back(
      {&kernel, {}, makeTable(panels * (4 * gemm.rows + kLaunchCycles), 0)});
}

void RecordingLibrary::run(const Call &call,
                           function_ref<uint8_t *(Place)> locate) const {
  const Nest &nest = nests[call.work[1]];
  int64_t size = getByteSize(nest.outputs[0].type);
  auto find = [&](const Walk &walk, int64_t point) {
    Index index = delinearize(point, nest.extents);
    return locate(walk.place) +
           size * std::inner_product(index.begin(), index.end(),
                                     walk.strides.begin(), int64_t{0});
  };
  auto load = [&](const Walk &walk, int64_t point) {
    uint64_t value = 0;
    std::memcpy(&value, find(walk, point), size);
    return value;
  };

  int64_t terms =
      getNumElements(ArrayRef(nest.extents).take_back(nest.numReductions));
  for (int64_t point = 0; point < getNumElements(nest.extents);
       point += terms) {
    uint64_t sum = nest.inputs.empty() ? 0 : load(nest.inputs[0], point);
    for (int64_t term = 0; nest.inputs.size() > 1 && term < terms; ++term)
      sum += load(nest.inputs[1], point + term);
    std::memcpy(find(nest.outputs[0], point), &sum, size);
  }
}
