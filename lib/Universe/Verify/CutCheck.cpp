//===- CutCheck.cpp - Checks cuts by their definition ---------------------===//

#include "CutCheck.h"

#include "Ranks/Threads.h"

#include <atomic>
#include <numeric>

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

CutCheck::CutCheck(const Simulation &simulation, const json::Array &entries,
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

void CutCheck::absorb(const Chunk &chunk, ArrayRef<RecordRow> rows) {
  if (waiting.empty())
    return;
  int64_t deepest = depths[waiting.size() - 1];
  for (const RecordRow &row : rows)
    if (row.depth <= deepest)
      waiting[depths.getBand(row.depth)].push_back(
          chunk.attempts[row.position]);
}

llvm::Error CutCheck::checkClosed() {
  size_t numClosed = simulation.history.contents.cuts.size();
  while (numChecked < std::min(numClosed, waiting.size()))
    if (llvm::Error error = checkCut(numChecked++))
      return error;
  return llvm::Error::success();
}

llvm::Error CutCheck::checkCut(int64_t index) {
  std::deque<uint32_t> &attempts = waiting[index];
  while (!attempts.empty()) {
    auto end =
        attempts.begin() + std::min<int64_t>(attempts.size(), oph::kMaxChunk);
    std::vector<uint32_t> chunk(attempts.begin(), end);
    attempts.erase(attempts.begin(), end);
    if (llvm::Error error = inCut.run({chunk, simulation.history.sweep - 1},
                                      /*recording=*/false))
      return error;
  }
  const Config &config = simulation.config;
  std::string file = getCutFile(index);
  checkConservation(file, inCut, simulation.band, files);
  CutFile cut(config, simulation.geometry, depths[index]);
  cut.addSlice(Slice::readCurrent(inCut), simulation.band,
               simulation.observers.getCarriers());
  cut.addCharges(
      inCut.getClasses().readFrom<int8_t>(config.getFirstTrackedFace()));
  files.compareSome(file, cut.arrays);
  files.compareSome(kRunFile, "cuts[" + std::to_string(index) + "]",
                    entries[index], std::move(cut.entry));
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
                                 const Band &band, Comparison &files) {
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
  if (total != band.total)
    files.fail(file, llvm::formatv("the loads sum to {0}, but began at {1}",
                                   total.load(), band.total));
  if (numUnbalanced > 0)
    files.fail(
        file, llvm::formatv("on {0} carriers the classes do not sum to 0 mod 6",
                            numUnbalanced.load()));
  if (sum(engine.getClasses().readFrom<int8_t>(sizes.internalFaces)) %
      oph::kNumClasses)
    files.fail(file, "the screen's classes do not sum to 0 mod 6");
}
