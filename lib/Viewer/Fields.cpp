//===- Fields.cpp - Loads, observers and statistics for the page ----------===//

#include "Content.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>
#include <numeric>

using namespace tile;
using namespace tile::viewer;
using universe::ArrayReader;

constexpr int64_t kPorts = oph::kPortsPerCarrier;
constexpr int64_t kClasses = oph::kNumClasses;

/// The sums of each `length` consecutive values.
template <typename T>
static Column sumRuns(ArrayRef<T> values, int64_t length) {
  Column sums;
  for (; !values.empty(); values = values.drop_front(length))
    sums.push_back(
        std::accumulate(values.begin(), values.begin() + length, int64_t(0)));
  return sums;
}

// The children of a cell are consecutive, so a coarser map is a sum of runs.
llvm::Error viewer::addLoads(Page &page, const Subject &subject) {
  const Manifest &manifest = subject.manifest;
  int64_t level = manifest.displayLevel;
  while (level > 0 &&
         countCells(level) * std::ssize(manifest.cuts) > subject.limits.cells)
    --level;
  page.addFact("mapLevel", level);
  int64_t stored = countCells(manifest.displayLevel);
  for (auto [index, cut] : llvm::enumerate(manifest.cuts)) {
    ArrayReader arrays = subject.directory.readArrays(cut.file);
    std::vector<uint16_t> map = arrays.read<uint16_t>("load_map", {stored});
    if (arrays.hasFailed())
      return arrays.getError();
    page.addColumn("cut." + llvm::Twine(index) + ".loads",
                   sumRuns(ArrayRef(map), stored / countCells(level)));
  }
  return llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// Observers
//===----------------------------------------------------------------------===//

namespace {
/// Copies the start of an observer's arrays to the page.
class ObserverCopier {
public:
  ObserverCopier(Page &page, const Subject &subject, size_t index)
      : page(page), subject(subject),
        prefix("observer." + std::to_string(index) + "."),
        arrays(subject.directory.readArrays(
            subject.manifest.observers[index].file)) {}

  /// Each returns the whole length of what it copies.
  int64_t copyTape();
  int64_t copyPatch();
  llvm::Error getError() const { return arrays.getError(); }

private:
  template <typename T>
  void add(const llvm::Twine &name, const std::vector<T> &values, size_t most) {
    ArrayRef<T> kept = ArrayRef(values).take_front(most);
    page.addColumn(prefix + name, Column(kept.begin(), kept.end()));
  }

  Page &page;
  const Subject &subject;
  std::string prefix;
  ArrayReader arrays;
};
} // namespace

int64_t ObserverCopier::copyTape() {
  std::vector<int32_t> sweeps = arrays.read<int32_t>("tape_sweep");
  int64_t ticks = std::ssize(sweeps), most = subject.limits.ticks;
  add("sweep", sweeps, most);
  add("depth", arrays.read<int32_t>("tape_depth", {ticks}), most);
  add("coin", arrays.read<uint8_t>("tape_coin", {ticks}), most);
  for (StringRef name : {"slot", "end", "current", "twist"})
    add(name, arrays.read<int8_t>(("tape_" + name).str(), {ticks}), most);
  add("loads", arrays.read<int8_t>("loads_by_tick", {ticks + 1, kPorts}),
      (most + 1) * kPorts);
  return ticks;
}

int64_t ObserverCopier::copyPatch() {
  const Manifest &manifest = subject.manifest;
  std::vector<int32_t> cells = arrays.readWithin<int32_t>(
      "patch_cells", {kAny}, 0, countCells(manifest.level) - 1);
  int64_t ports = std::ssize(cells) * kPorts;
  std::vector<int32_t> ticks =
      arrays.read<int32_t>("cut_ticks", {manifest.numCuts});
  std::vector<uint8_t> loads =
      arrays.read<uint8_t>("cut_patch_loads", {manifest.numCuts, ports});
  if (arrays.hasFailed())
    return 0;

  Column shownTicks, shownLoads;
  for (const CutEntry &cut : manifest.cuts) {
    // The closed-loop law's negative loads are stored modulo 256.
    ArrayRef row(reinterpret_cast<const int8_t *>(loads.data()) +
                     cut.number * ports,
                 ports);
    llvm::append_range(
        shownLoads,
        sumRuns(row.take_front(subject.limits.patchCells * kPorts), kPorts));
    shownTicks.push_back(ticks[cut.number]);
  }
  add("cells", cells, subject.limits.patchCells);
  page.addColumn(prefix + "cutTicks", shownTicks);
  page.addColumn(prefix + "patchLoads", shownLoads);
  return std::ssize(cells);
}

llvm::Error viewer::addObservers(Page &page, const Subject &subject) {
  Json::array_t observers;
  for (auto [index, entry] : llvm::enumerate(subject.manifest.observers)) {
    if (entry.carrier < 0 ||
        entry.carrier >= countCells(subject.manifest.level))
      return makeError("{0}: there is no carrier {1} to be an observer",
                       subject.directory.getPath(universe::kRunFile),
                       entry.carrier);
    ObserverCopier copier(page, subject, index);
    observers.push_back({{"carrier", entry.carrier},
                         {"role", entry.role},
                         {"ticks", copier.copyTape()},
                         {"patchCells", copier.copyPatch()}});
    if (llvm::Error error = copier.getError())
      return error;
  }
  page.addFact("observers", std::move(observers));
  return llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// Statistics
//===----------------------------------------------------------------------===//

llvm::Error viewer::addSweeps(Page &page, const Subject &subject) {
  ArrayReader arrays = subject.directory.readArrays("stats.npz");
  Column potential = arrays.read<int64_t>("V");
  int64_t sweeps = std::ssize(potential);
  Column least = arrays.read<int64_t>("depth_min", {sweeps}),
         greatest = arrays.read<int64_t>("depth_max", {sweeps}),
         screen = arrays.read<int64_t>("counts_screen", {sweeps, kClasses}),
         internal = arrays.read<int64_t>("counts_intra", {sweeps, kClasses});
  std::vector<double> mean = arrays.read<double>("depth_mean", {sweeps});
  if (arrays.hasFailed())
    return arrays.getError();

  Column rows = spreadOver(sweeps, subject.limits.sweeps);
  auto add = [&](const llvm::Twine &name, auto get) {
    page.addColumn("sweep." + name, llvm::map_to_vector<0>(rows, get));
  };
  page.addColumn("sweep.number", rows);
  add("potential", [&](int64_t row) { return potential[row]; });
  add("leastDepth", [&](int64_t row) { return least[row]; });
  add("greatestDepth", [&](int64_t row) { return greatest[row]; });
  add("meanMilliDepth",
      [&](int64_t row) -> int64_t { return std::llround(1000 * mean[row]); });
  for (int64_t cls = 1; cls < kClasses; ++cls) {
    add("screen." + llvm::Twine(cls),
        [&](int64_t row) { return screen[row * kClasses + cls]; });
    add("internal." + llvm::Twine(cls),
        [&](int64_t row) { return internal[row * kClasses + cls]; });
  }
  page.addFact("sweepsInRun", sweeps);
  return llvm::Error::success();
}
