//===- ClassStatistics.cpp - Lifetimes and reactions by class -------------===//

#include "Dataset/Dataset.h"
#include "Ranks/Threads.h"
#include "tile/Universe/Json.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

using namespace tile;
using namespace tile::universe;
// Classes are listed by their charge, and channels by their count.
using nlohmann::ordered_json;

constexpr int64_t identitiesPerTask = 1 << 14;

template <typename Target, typename Source>
static void addCounts(Target &target, const Source &counts) {
  for (const auto &[key, count] : counts)
    target[key] += count;
}

namespace {

struct ClassSummary {
  void add(const ClassSummary &other) {
    addCounts(byLifetime, other.byLifetime);
    addCounts(byParents, llvm::enumerate(other.byParents));
    addCounts(byCause, llvm::enumerate(other.byCause));
    hops += other.hops;
    moved += other.moved;
  }

  llvm::DenseMap<int64_t, int64_t> byLifetime;
  std::array<int64_t, 3> byParents{};
  std::array<int64_t, 5> byCause{};
  int64_t hops = 0, moved = 0;
};

/// The charges before and after an event, rising; 0 stands for none.
using Channel = std::pair<std::pair<int, int>, std::pair<int, int>>;

struct TierSummary {
  void add(const TierSummary &other) {
    for (const auto &[charge, summary] : other.classes)
      classes[charge].add(summary);
    addCounts(doubledChannels, other.doubledChannels);
  }

  llvm::DenseMap<int, ClassSummary> classes;
  /// Each of a pair that is born counts once, and any other event twice.
  llvm::DenseMap<Channel, int64_t> doubledChannels;
};

} // namespace

static void countIdentity(TierSummary &tier, const Simulation &simulation,
                          int32_t identity) {
  ArrayRef<Identity> catalogue = simulation.tracker.getCatalogue();
  const Identity &row = catalogue[identity];
  int64_t lastDepth = row.cause == Identity::Alive
                          ? simulation.census.depth.greatest
                          : row.deathDepth;
  ClassSummary &summary = tier.classes[row.charge];
  ++summary.byLifetime[lastDepth - row.birthDepth];
  ++summary
        .byParents[(row.parent1 != kNoIdentity) + (row.parent2 != kNoIdentity)];
  ++summary.byCause[row.cause];
  summary.hops += row.hops;
  summary.moved += row.hops > 0;

  // A death overwrites `partner`, but a twin has the opposite charge.
  if (row.parent1 == kNoIdentity && row.birthSweep >= 0) {
    int twin = (simulation.config.twists ? 0 : oph::kNumClasses) - row.charge;
    ++tier.doubledChannels[{{0, 0}, std::minmax({int{row.charge}, twin})}];
  }
  auto getCharges = [&](int32_t a, int32_t b) -> std::pair<int, int> {
    auto get = [&](int32_t i) {
      return i == kNoIdentity ? 0 : int{catalogue[i].charge};
    };
    return std::minmax({get(a), get(b)});
  };
  if (row.cause != Identity::Alive && row.partner < identity)
    tier.doubledChannels[{getCharges(identity, row.partner),
                          getCharges(row.child1, row.child2)}] += 2;
}

static std::string describeSide(std::pair<int, int> charges) {
  auto [low, high] = charges;
  if (low == 0 || high == 0)
    return std::to_string(low + high);
  return llvm::formatv("{0} + {1}", low, high);
}

/// Returns the value at `place`, if each counted one were listed in order.
static int64_t getValueAt(const std::map<int64_t, int64_t> &counts,
                          int64_t place) {
  return llvm::find_if(
             counts,
             [&](const auto &entry) { return (place -= entry.second) < 0; })
      ->first;
}

static ordered_json describeClass(const ClassSummary &summary) {
  int64_t ever = llvm::sum_of(summary.byCause), lived = 0;
  if (ever == 0)
    return {{"ever", 0}};
  auto count = static_cast<double>(ever);
  std::map<int64_t, int64_t> lifetimes(summary.byLifetime.begin(),
                                       summary.byLifetime.end());
  for (auto [lifetime, identities] : lifetimes)
    lived += lifetime * identities;
  int64_t middles =
      getValueAt(lifetimes, (ever - 1) / 2) + getValueAt(lifetimes, ever / 2);
  return {{"alive_at_end", summary.byCause[Identity::Alive]},
          {"born",
           {{"conjugate_pair", summary.byParents[0]},
            {"fusion_or_exchange_product", summary.byParents[2]},
            {"split_product", summary.byParents[1]}}},
          {"ended",
           {{"alive", summary.byCause[Identity::Alive]},
            {"annihilation", summary.byCause[Identity::Annihilation]},
            {"exchange", summary.byCause[Identity::Exchange]},
            {"fusion", summary.byCause[Identity::Fusion]},
            {"split", summary.byCause[Identity::Split]}}},
          {"ever", ever},
          {"hops_mean", summary.hops / count},
          {"hops_per_depth",
           summary.hops / std::max(1.0, static_cast<double>(lived))},
          {"lifetime_depth_max", lifetimes.rbegin()->first},
          {"lifetime_depth_mean", lived / count},
          {"lifetime_depth_median", middles / 2.0},
          {"moved_fraction", summary.moved / count}};
}

static ordered_json describeTier(const TierSummary &tier) {
  std::map<int, ClassSummary> classes(tier.classes.begin(), tier.classes.end());
  for (int cls = 1; cls < oph::kNumClasses; ++cls)
    classes.try_emplace(cls);
  ordered_json byCharge, byChannel = ordered_json::object();
  for (const auto &[charge, summary] : classes)
    byCharge[std::to_string(charge)] = describeClass(summary);
  std::vector<std::pair<Channel, int64_t>> channels(
      tier.doubledChannels.begin(), tier.doubledChannels.end());
  llvm::sort(channels, [](const auto &a, const auto &b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  for (auto [channel, doubled] : channels)
    byChannel[describeSide(channel.first) + " -> " +
              describeSide(channel.second)] = doubled / 2;
  return {{"classes", std::move(byCharge)}, {"channels", std::move(byChannel)}};
}

std::string universe::describeClasses(const Simulation &simulation) {
  ArrayRef<Identity> catalogue = simulation.tracker.getCatalogue();
  int64_t internalFaces = simulation.geometry.sizes.internalFaces;
  std::vector<TierSummary> screen(getThreadCount()), internal(screen.size());
  forEachTask(
      llvm::divideCeil(catalogue.size(), identitiesPerTask),
      [&](int64_t task, int thread) {
        int64_t first = task * identitiesPerTask;
        for (auto [i, row] : llvm::enumerate(
                 catalogue.drop_front(first).take_front(identitiesPerTask)))
          countIdentity(
              (row.birthFace >= internalFaces ? screen : internal)[thread],
              simulation, first + i);
      });

  ordered_json tiers = ordered_json::object();
  auto addIfUsed = [&](const char *name, ArrayRef<TierSummary> parts) {
    TierSummary tier;
    for (const TierSummary &part : parts)
      tier.add(part);
    if (!tier.classes.empty())
      tiers[name] = describeTier(tier);
  };
  addIfUsed("screen", screen);
  addIfUsed("internal", internal);
  return printOrderedJson({{"tiers", std::move(tiers)},
                           {"depth_at_end", simulation.census.depth.greatest}});
}
