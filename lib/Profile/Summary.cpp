//===- Summary.cpp - The totals by which profiles are compared ------------===//

#include "Summary.h"

#include "tile/Support/Page/Page.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <map>

using namespace tile;
using namespace tile::profile;
namespace json = llvm::json;

constexpr llvm::StringLiteral kKindNames[kNumSampleKinds] = {
    "exchange", "compute", "waiting", "waiting"};
constexpr size_t kMostChangesPrinted = 5;

Summary Summary::of(const Recording &recording) {
  Sampler sampler(recording, /*fold=*/true);
  Summary summary;
  summary.facts = sampler.getFacts();
  for (size_t tile = 0; tile < recording.trace.size(); ++tile)
    summary.addTile(sampler.getSamples(tile));
  return summary;
}

// On a card each tile has its own clock, so times are compared only within one.
void Summary::addTile(ArrayRef<Sample> samples) {
  if (samples.empty())
    return;
  ++numTiles;
  int64_t first = samples.front().start, last = first;
  for (const Sample &sample : samples) {
    first = std::min(first, sample.start);
    last = std::max(last, sample.end);
    int64_t spent = (sample.end - sample.start) * sample.weight;
    auto add = [&](Totals &totals, StringRef name) {
      int64_t &total = totals[name];
      total = std::min<uint64_t>(uint64_t(total) + spent, INT64_MAX);
    };
    add(kinds, kKindNames[static_cast<int>(sample.kind)]);
    if (sample.kind != SampleKind::Compute &&
        sample.kind != SampleKind::Exchange)
      continue;
    add(operations, sample.operation);
    add(sample.kind == SampleKind::Compute ? kernels : phases, sample.name);
  }
  cycles = std::max(cycles, last - first);
}

namespace {
/// A figure of the baseline, and of this run.
struct Change {
  StringRef name;
  int64_t before = 0, after = 0;

  int64_t getSize() const { return std::abs(after - before); }
};
} // namespace

/// The changes on the average tile, largest first.
static std::vector<Change> findChanges(const Summary &before,
                                       const Summary &after,
                                       Summary::Totals Summary::*totals) {
  std::map<StringRef, Change> byName;
  auto average = [](int64_t total, const Summary &summary) {
    return static_cast<int64_t>(
        llvm::divideNearest(uint64_t(total), uint64_t(summary.numTiles)));
  };
  for (const auto &[name, total] : before.*totals)
    byName[name].before = average(total, before);
  for (const auto &[name, total] : after.*totals)
    byName[name].after = average(total, after);
  std::vector<Change> changes;
  for (auto [name, change] : byName)
    if (change.getSize() > 0)
      changes.push_back({name, change.before, change.after});
  llvm::sort(changes, [](const Change &left, const Change &right) {
    return std::pair(right.getSize(), left.name) <
           std::pair(left.getSize(), right.name);
  });
  if (changes.size() > kMostChangesPrinted)
    changes.resize(kMostChangesPrinted);
  return changes;
}

void Summary::printChanges(const Summary &baseline,
                           llvm::raw_ostream &os) const {
  auto print = [&](const Change &change) {
    std::string difference = llvm::formatv(
        "{0}{1:N}", change.after < change.before ? '-' : '+', change.getSize());
    os << llvm::formatv("{0,13:N}{1,13:N}{2,13}  {3}\n", change.before,
                        change.after, difference, change.name);
  };
  os << llvm::formatv("Cycles against {0}:\n{1,13}{2,13}{3,13}\n",
                      baseline.title, "baseline", "this run", "change");
  print({"the whole call", baseline.cycles, cycles});
  for (auto [heading, totals] : {std::pair("activity", &Summary::kinds),
                                 std::pair("kernel", &Summary::kernels),
                                 std::pair("phase", &Summary::phases)}) {
    std::vector<Change> changes = findChanges(baseline, *this, totals);
    if (!changes.empty())
      os << "Largest changes on the average tile, by " << heading << ":\n";
    llvm::for_each(changes, print);
  }
}

json::Object Summary::toJson() const {
  auto listTotals = [](const Totals &totals) {
    std::map<StringRef, int64_t> sorted;
    for (const auto &[name, total] : totals)
      sorted[name] = total;
    json::Array list;
    for (auto [name, total] : sorted)
      list.push_back(json::Array{toJsonText(name), total});
    return list;
  };
  json::Array factList;
  for (const auto &[name, value] : facts)
    factList.push_back(json::Array{toJsonText(name), toJsonText(value)});
  return json::Object{{"title", toJsonText(title)},
                      {"facts", std::move(factList)},
                      {"cycles", cycles},
                      {"tiles", numTiles},
                      {"kinds", listTotals(kinds)},
                      {"operations", listTotals(operations)},
                      {"kernels", listTotals(kernels)},
                      {"phases", listTotals(phases)}};
}
