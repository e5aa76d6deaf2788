//===- Summary.cpp - The totals by which profiles are compared ------------===//

#include "Summary.h"

#include "tile/Support/Json.h"

#include "CriticalPath.h"

#include "llvm/Support/FormatVariadic.h"

using namespace tile;
using namespace tile::profile;

constexpr size_t kMostChangesPrinted = 5;

Summary Summary::of(const Recording &recording) {
  Sampler sampler(recording, /*fold=*/true);
  CriticalPath path;
  for (size_t tile = 0; tile < recording.trace.size(); ++tile)
    path.addTile(sampler.getSamples(tile));
  return path.summarize(sampler.getFacts());
}

namespace {
/// A figure of the baseline, and of this run.
struct Change {
  StringRef name;
  int64_t before = 0, after = 0;

  int64_t getSize() const { return std::abs(after - before); }
};
} // namespace

/// The largest changes, and then the others as one.
static std::vector<Change> findChanges(const Summary::Totals &before,
                                       const Summary::Totals &after) {
  std::map<StringRef, Change> byName;
  for (const auto &[name, total] : before)
    byName[name].before = total;
  for (const auto &[name, total] : after)
    byName[name].after = total;
  std::vector<Change> changes;
  for (auto [name, change] : byName)
    if (change.getSize() > 0)
      changes.push_back({name, change.before, change.after});
  llvm::sort(changes, [](const Change &left, const Change &right) {
    return std::pair(right.getSize(), left.name) <
           std::pair(left.getSize(), right.name);
  });
  if (changes.size() <= kMostChangesPrinted + 1)
    return changes;
  Change others{"all other changes"};
  for (const Change &change : llvm::drop_begin(changes, kMostChangesPrinted)) {
    others.before += change.before;
    others.after += change.after;
  }
  changes.resize(kMostChangesPrinted);
  changes.push_back(others);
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
  for (auto [heading, totals] :
       {std::pair("activity", &Summary::kinds),
        std::pair("kernel and phase", &Summary::work)}) {
    std::vector<Change> changes = findChanges(baseline.*totals, this->*totals);
    if (!changes.empty())
      os << "Changes of the critical path, by " << heading << ":\n";
    llvm::for_each(changes, print);
  }
}

Json Summary::toJson() const {
  auto list = [](const Totals &totals) {
    return Json::array_t(totals.begin(), totals.end());
  };
  return {{"title", title},       {"facts", facts},
          {"cycles", cycles},     {"tiles", numTiles},
          {"kinds", list(kinds)}, {"operations", list(operations)},
          {"work", list(work)}};
}
