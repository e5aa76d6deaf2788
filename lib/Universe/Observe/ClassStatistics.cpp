//===- ClassStatistics.cpp - Lifetimes and reactions by class -------------===//

#include "Dataset/Dataset.h"

#include <map>
#include <numeric>

using namespace tile;
using namespace tile::universe;
namespace json = llvm::json;

namespace {

struct ClassSummary {
  std::vector<int64_t> lifetimes;
  int64_t hops = 0, moved = 0;
  std::array<int64_t, 3> byParents{};
  std::array<int64_t, 5> byCause{};
};

/// The charges before and after an event, rising; 0 stands for none.
using Channel = std::pair<std::pair<int, int>, std::pair<int, int>>;

struct TierSummary {
  std::map<int, ClassSummary> classes;
  std::map<Channel, int64_t> channels;
};

} // namespace

static void countChannels(TierSummary &tier, ArrayRef<Identity> catalogue,
                          int32_t identity, bool &isFirstOfPair) {
  auto getCharges = [&](int32_t a, int32_t b) -> std::pair<int, int> {
    auto get = [&](int32_t i) {
      return i == kNoIdentity ? 0 : int{catalogue[i].charge};
    };
    return std::minmax({get(a), get(b)});
  };
  const Identity &row = catalogue[identity];
  // A death overwrites `partner`, but a pair is born on consecutive rows.
  if (row.parent1 == kNoIdentity && row.birthSweep >= 0 &&
      !std::exchange(isFirstOfPair, !isFirstOfPair))
    ++tier.channels[{{0, 0}, getCharges(identity - 1, identity)}];
  if (row.cause != Identity::Alive && row.partner < identity)
    ++tier.channels[{getCharges(identity, row.partner),
                     getCharges(row.child1, row.child2)}];
}

static std::string describeSide(std::pair<int, int> charges) {
  auto [low, high] = charges;
  if (low == 0 || high == 0)
    return std::to_string(low + high);
  return llvm::formatv("{0} + {1}", low, high);
}

static double getMedian(std::vector<int64_t> &values) {
  auto upper = values.begin() + values.size() / 2;
  std::nth_element(values.begin(), upper, values.end());
  int64_t lower =
      values.size() % 2 ? *upper : *std::max_element(values.begin(), upper);
  return (lower + *upper) / 2.0;
}

static json::Object describeClass(ClassSummary &summary) {
  std::vector<int64_t> &lifetimes = summary.lifetimes;
  if (lifetimes.empty())
    return json::Object{{"ever", 0}};
  auto count = static_cast<double>(lifetimes.size());
  int64_t lived =
      std::accumulate(lifetimes.begin(), lifetimes.end(), int64_t{0});
  return json::Object{
      {"ever", std::ssize(lifetimes)},
      {"alive_at_end", summary.byCause[Identity::Alive]},
      {"lifetime_depth_median", getMedian(lifetimes)},
      {"lifetime_depth_mean", lived / count},
      {"lifetime_depth_max", *llvm::max_element(lifetimes)},
      {"hops_mean", summary.hops / count},
      {"hops_per_depth",
       summary.hops / std::max(1.0, static_cast<double>(lived))},
      {"moved_fraction", summary.moved / count},
      {"born",
       json::Object{{"conjugate_pair", summary.byParents[0]},
                    {"split_product", summary.byParents[1]},
                    {"fusion_or_exchange_product", summary.byParents[2]}}},
      {"ended",
       json::Object{{"alive", summary.byCause[Identity::Alive]},
                    {"annihilation", summary.byCause[Identity::Annihilation]},
                    {"fusion", summary.byCause[Identity::Fusion]},
                    {"split", summary.byCause[Identity::Split]},
                    {"exchange", summary.byCause[Identity::Exchange]}}}};
}

static void printTier(json::OStream &stream, TierSummary &tier) {
  stream.attributeObject("classes", [&] {
    for (auto &[charge, summary] : tier.classes)
      stream.attribute(std::to_string(charge), describeClass(summary));
  });
  std::vector<std::pair<Channel, int64_t>> channels(tier.channels.begin(),
                                                    tier.channels.end());
  llvm::sort(channels, [](const auto &a, const auto &b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  stream.attributeObject("channels", [&] {
    for (auto [channel, count] : channels)
      stream.attribute(describeSide(channel.first) + " -> " +
                           describeSide(channel.second),
                       count);
  });
}

std::string universe::describeClasses(const Simulation &simulation) {
  ArrayRef<Identity> catalogue = simulation.tracker.getCatalogue();
  int64_t lastDepth = simulation.census.depth.greatest;
  TierSummary screen, internal;
  bool isFirstOfPair = true;
  for (auto [identity, row] : llvm::enumerate(catalogue)) {
    TierSummary &tier = row.birthFace >= simulation.geometry.sizes.internalFaces
                            ? screen
                            : internal;
    ClassSummary &summary = tier.classes[row.charge];
    summary.lifetimes.push_back(
        (row.cause == Identity::Alive ? lastDepth : row.deathDepth) -
        row.birthDepth);
    summary.hops += row.hops;
    summary.moved += row.hops > 0;
    ++summary.byParents[(row.parent1 != kNoIdentity) +
                        (row.parent2 != kNoIdentity)];
    ++summary.byCause[row.cause];
    countChannels(tier, catalogue, identity, isFirstOfPair);
  }

  std::string text;
  llvm::raw_string_ostream output(text);
  json::OStream stream(output, /*IndentSize=*/1);
  auto printIfUsed = [&](StringRef name, TierSummary &tier) {
    if (tier.classes.empty())
      return;
    for (int cls = 1; cls < oph::kNumClasses; ++cls)
      tier.classes.try_emplace(cls);
    stream.attributeObject(name, [&] { printTier(stream, tier); });
  };
  stream.object([&] {
    stream.attributeObject("tiers", [&] {
      printIfUsed("screen", screen);
      printIfUsed("internal", internal);
    });
    stream.attribute("depth_at_end", lastDepth);
  });
  return text + "\n";
}
