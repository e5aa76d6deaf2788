//===- CutCheck.cpp - Checks cuts by their definition ---------------------===//

#include "CutCheck.h"

#include "Ranks/Threads.h"

#include <atomic>
#include <map>
#include <numeric>

using namespace tile;
using namespace tile::universe;

CutCheck::CutCheck(const Simulation &simulation, ArrayRef<Json> entries,
                   Engine &inCut, Comparison &files)
    : simulation(simulation), depths(simulation.cuts.depths), entries(entries),
      inCut(inCut), files(files), waiting(depths.empty() ? 0 : entries.size()) {
}

llvm::Error CutCheck::prepare() {
  if (llvm::Error error =
          inCut.prepare(simulation.config, simulation.initialLoads))
    return error;
  return simulation.observers.watch(inCut);
}

void CutCheck::absorb(const Window &window) {
  constexpr int64_t attemptsPerBlock = 1 << 15;
  if (waiting.empty())
    return;
  int64_t deepest = depths[waiting.size() - 1];
  std::vector<std::map<int64_t, std::vector<uint32_t>>> blocks(
      llvm::divideCeil(window.size, attemptsPerBlock));
  forEachBlock(
      window.size, attemptsPerBlock, [&](int64_t first, int64_t count) {
        auto &byCut = blocks[first / attemptsPerBlock];
        // A window's depths are few, so most attempts find their list here.
        std::array<std::pair<int32_t, std::vector<uint32_t> *>, 256> seen{};
        for (const RecordedAttempt &row : window.records.slice(first, count)) {
          if (row.depth > deepest)
            continue;
          auto &[depth, list] =
              seen[static_cast<uint32_t>(row.depth) % seen.size()];
          if (!list || depth != row.depth)
            std::tie(depth, list) =
                std::pair(row.depth, &byCut[depths.getBand(row.depth)]);
          list->push_back(row.attempt);
        }
        for (std::vector<uint32_t> &attempts : llvm::make_second_range(byCut))
          attempts.shrink_to_fit();
      });
  for (auto &byCut : blocks)
    for (auto &[cut, attempts] : byCut)
      waiting[cut].push_back(std::move(attempts));
}

llvm::Error CutCheck::checkClosed() {
  size_t numClosed = simulation.history.contents.cuts.size();
  while (numChecked < std::min(numClosed, waiting.size()))
    if (llvm::Error error = checkCut(numChecked++))
      return error;
  return llvm::Error::success();
}

llvm::Error CutCheck::runWaiting(int64_t index) {
  std::vector<uint32_t> attempts;
  for (auto &pieces = waiting[index]; !pieces.empty(); attempts.clear()) {
    for (; !pieces.empty() && std::ssize(attempts) < inCut.getWindowSize();
         pieces.pop_front())
      llvm::append_range(attempts, pieces.front());
    if (llvm::Error error =
            inCut.runList(attempts, {simulation.history.sweep - 1}))
      return error;
  }
  return llvm::Error::success();
}

llvm::Error CutCheck::checkCut(int64_t index) {
  if (llvm::Error error = runWaiting(index))
    return error;
  const Config &config = simulation.config;
  std::string file = getCutFile(index);
  checkConservation(file, inCut, simulation, files);
  CutFile cut(config, simulation.geometry, depths[index]);
  cut.addSlice(Slice(inCut), simulation.band,
               simulation.observers.getCarriers());
  cut.addCharges(inCut.getClasses());
  files.compareSome(file, cut.arrays);
  files.compareSome(kRunFile, "cuts[" + std::to_string(index) + "]",
                    entries[index], cut.entry);
  return llvm::Error::success();
}

void CutCheck::finish() {
  for (size_t index = 0; index < numChecked; ++index)
    if (!waiting[index].empty())
      files.fail(getCutFile(index), "attempts of its depth came after it was "
                                    "complete; the law's depth must grow");
}

static int64_t sum(ArrayRef<int8_t> values) {
  return std::accumulate(values.begin(), values.end(), int64_t{0});
}

void universe::checkConservation(StringRef file, const Engine &engine,
                                 const Simulation &simulation,
                                 Comparison &files) {
  constexpr int64_t carriersPerBlock = 1 << 12;
  const Sizes &sizes = engine.geometry.sizes;
  std::atomic<int64_t> total = 0, numUnbalanced = 0;
  forEachBlock(
      sizes.carriers, carriersPerBlock, [&](int64_t first, int64_t count) {
        std::vector<int8_t> loads(count * oph::kPortsPerCarrier);
        engine.getField(kLoadField)
            .read<int8_t>(first * oph::kPortsPerCarrier, loads);
        total += sum(loads);
        std::vector<int8_t> classes(count * oph::kFacesPerCarrier);
        engine.getClasses().read<int8_t>(first * oph::kFacesPerCarrier,
                                         classes);
        for (ArrayRef<int8_t> rest = classes; !rest.empty();
             rest = rest.drop_front(oph::kFacesPerCarrier))
          if (sum(rest.take_front(oph::kFacesPerCarrier)) % oph::kNumClasses)
            ++numUnbalanced;
      });
  if (total != simulation.band.total)
    files.fail(file, llvm::formatv("the loads sum to {0}, but began at {1}",
                                   total.load(), simulation.band.total));
  // Only identities hold an edited law to the sums of its classes.
  if (simulation.plan.law.isEdited())
    return;
  if (numUnbalanced > 0)
    files.fail(
        file, llvm::formatv("on {0} carriers the classes do not sum to 0 mod 6",
                            numUnbalanced.load()));
  if (sum(engine.getClasses().readFrom<int8_t>(sizes.internalFaces)) %
      oph::kNumClasses)
    files.fail(file, "the screen's classes do not sum to 0 mod 6");
}
