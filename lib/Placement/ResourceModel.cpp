//===- ResourceModel.cpp - The load of a phase on the fabric --------------===//

#include "tile/Placement/ResourceModel.h"

#include "tile/Support/Parallel.h"

using namespace tile;

/// A typical route, from the first departure to the last store's drain.
constexpr int64_t kLatencyCycles = 130;

namespace {
enum Policy { Ordinary, WholePairs, SplitPairs, NumPolicies };

/// Half-cycles of work under each policy, so that a paired word counts 1.
using Work = std::array<int64_t, NumPolicies>;

struct TileLoad {
  Work lane = {}, receiver = {};
  std::array<Work, kNumElements> elements = {};
};

class LoadCounter {
public:
  LoadCounter(const Program &program, const Program::Step &step,
              const TileMapping &mapping)
      : table(*step.transfers), mapping(mapping), loads(kNumTiles),
        lastTransferTo(kNumTiles) {
    for (unsigned buffer : step.buffers)
      allocations.push_back(&program.buffers[buffer].allocations);
  }

  void add(const TransferTable::Entry &entry);
  PhaseLoad getLoad(Policy policy) const;

private:
  void addToElements(Endpoint at, uint32_t words, const Work &perWord);

  const TransferTable &table;
  const TileMapping &mapping;
  SmallVector<const AllocationTable *> allocations;
  /// Both by logical tile.
  std::vector<TileLoad> loads;
  std::vector<const TransferTable::Entry *> lastTransferTo;
};
} // namespace

static void addWork(Work &total, int64_t words, const Work &perWord) {
  for (int policy = 0; policy < NumPolicies; ++policy)
    total[policy] += words * perWord[policy];
}

void LoadCounter::addToElements(Endpoint at, uint32_t words,
                                const Work &perWord) {
  uint32_t begin = allocations[at.buffer]->lookup(at.tile).address + at.offset;
  uint32_t end = begin + 4 * words;
  TileLoad &load = loads[mapping[at.tile]];
  for (int element = getElement(begin); begin < end; ++element) {
    uint32_t next = std::min(end, getElementBegin(element + 1));
    addWork(load.elements[element], (next - begin) / 4, perWord);
    begin = next;
  }
}

void LoadCounter::add(const TransferTable::Entry &entry) {
  ArrayRef<Endpoint> destinations = table.getDestinations(entry);
  auto isPaired = [&](Endpoint at) {
    return at.offset % 8 == 0 &&
           lastTransferTo[getPartner(mapping[at.tile])] == &entry;
  };
  if (entry.words % 2 == 0 && entry.source.offset % 8 == 0)
    for (Endpoint to : destinations)
      if (to.offset % 8 == 0)
        lastTransferTo[mapping[to.tile]] = &entry;
  size_t numPaired = llvm::count_if(destinations, isPaired);
  bool whole = numPaired == destinations.size();

  for (Endpoint to : destinations) {
    Work perWord = {2, whole ? 1 : 2, isPaired(to) ? 1 : 2};
    addWork(loads[mapping[to.tile]].receiver, entry.words, perWord);
    addToElements(to, entry.words, perWord);
  }
  Work perWord = {2, whole ? 1 : 2, whole ? 1 : numPaired ? 3 : 2};
  int sender = mapping[entry.source.tile];
  addWork(loads[sender].lane, entry.words, perWord);
  addWork(loads[getPartner(sender)].lane, entry.words,
          {0, whole, numPaired != 0});
  addToElements(entry.source, entry.words, perWord);
}

PhaseLoad LoadCounter::getLoad(Policy policy) const {
  int64_t busiest = 0;
  double sum = 0, squares = 0;
  for (const TileLoad &load : loads) {
    for (int64_t work : {load.lane[policy], load.receiver[policy]}) {
      busiest = std::max(busiest, work);
      sum += work;
      squares += double(work) * work;
    }
    for (const Work &element : load.elements)
      busiest = std::max(busiest, element[policy]);
  }
  return {(busiest + 1) / 2, sum == 0 ? 0 : squares / sum / 2};
}

PhaseLoad tile::getPhaseLoad(const Program &program, const Program::Step &step,
                             const TileMapping &mapping) {
  LoadCounter counter(program, step, mapping);
  for (const TransferTable::Entry &entry : *step.transfers)
    counter.add(entry);
  PhaseLoad ordinary = counter.getLoad(Ordinary);
  PhaseLoad best = std::min(
      {ordinary, counter.getLoad(WholePairs), counter.getLoad(SplitPairs)},
      [](PhaseLoad a, PhaseLoad b) {
        return std::pair(a.bottleneck, a.pressure) <
               std::pair(b.bottleneck, b.pressure);
      });
  best.floor = ordinary.bottleneck / 2;
  return best;
}

int64_t tile::getExpectedHorizon(PhaseLoad load) {
  return load.bottleneck ? load.bottleneck + kLatencyCycles : 0;
}

int64_t tile::getModelledCycles(const Program &program) {
  std::vector<PhaseSummary> summaries(program.steps.size());
  parallelForEach(program.getPhases(), [&](unsigned phase) {
    summaries[phase].horizon = getExpectedHorizon(
        getPhaseLoad(program, program.steps[phase], program.mapping));
  });
  return getMeanCycles(program, summaries);
}
