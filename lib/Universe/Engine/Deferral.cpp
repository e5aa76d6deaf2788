//===- Deferral.cpp - Which attempts of an area must wait -----------------===//

#include "Deferral.h"

using namespace tile;
using namespace tile::universe;

using oph::kPortsPerCarrier;
using oph::kSeamsPerCarrier;

constexpr int64_t minMarkWords = 1 << 8, maxMarkWords = 1 << 20;

/// How many attempts on glue seams ahead their sites are prefetched.
constexpr size_t lookahead = 16;

/// The two ports of each template seam, for either coin.
constexpr auto portsOfAttempt = [] {
  std::array<uint16_t, 2 * kSeamsPerCarrier> masks{};
  for (size_t i = 0; i < masks.size(); ++i)
    masks[i] =
        1 << oph::kTemplateSeams[i / 2].a | 1 << oph::kTemplateSeams[i / 2].b;
  return masks;
}();

void Deferral::begin(Interval area) {
  regions = area;
  carriers = partition.getCarriers(area);
  size_t words = llvm::PowerOf2Ceil(
      std::clamp(carriers.size(), minMarkWords, maxMarkWords));
  portMarks.assign(words, 0);
  plaquetteMarks.assign(words, 0);
}

inline bool Deferral::deferOnGlue(PlacedAttempt placed) {
  int64_t seam =
      placed.getAttempt() / 2 - partition.geometry.sizes.internalSeams;
  const oph::SeamSites &sites = partition.geometry.glue[seam];
  size_t mask = portMarks.size() - 1;
  auto visitPort = [&](uint32_t port, auto visit) {
    visit(portMarks.data()[port / kPortsPerCarrier & mask],
          1 << port % kPortsPerCarrier);
  };
  auto visitPlaquettes = [&](auto visit) {
    if (!partition.ordersByPlaquette)
      return;
    for (uint32_t plaquette : {sites.plus, sites.minus})
      visit(plaquetteMarks.data()[plaquette / 16 & mask], 1 << plaquette % 16);
  };

  int met = placed.isOnBorder() &&
            (regions.size() == 1 ||
             !partition.getReachOfSeam(seam).isWithin(regions));
  auto test = [&](uint16_t marks, int bit) { met |= marks & bit; };
  visitPort(sites.a, test);
  visitPort(sites.b, test);
  visitPlaquettes(test);
  if (LLVM_LIKELY(met == 0))
    return false;

  auto set = [](uint16_t &marks, int bit) { marks |= bit; };
  for (int32_t port : {sites.a, sites.b})
    if (carriers.contains(port / kPortsPerCarrier))
      visitPort(port, set);
  visitPlaquettes(set);
  return true;
}

void Deferral::divide(ArrayRef<PlacedAttempt> batch, Chunk &ready,
                      std::vector<PlacedAttempt> &waiting) {
  ready.attempts.resize_for_overwrite(batch.size());
  ready.positions.resize_for_overwrite(batch.size());
  uint32_t *attempts = ready.attempts.data(),
           *positions = ready.positions.data();
  uint32_t firstGlue = 2 * partition.geometry.sizes.internalSeams;
  const PlacedAttempt *all = batch.data();
  listGlue(
      batch.size(), firstGlue, [=](size_t i) { return all[i].word; },
      gluePlaces);
  size_t numGlue = gluePlaces.size();
  gluePlaces.push_back(batch.size());
  const uint32_t *places = gluePlaces.data();
  auto prefetch = [&](size_t glue) {
    if (glue < numGlue)
      __builtin_prefetch(partition.geometry.glue.data() +
                         (all[places[glue]].getAttempt() - firstGlue) / 2);
  };
  for (size_t glue = 0; glue < lookahead; ++glue)
    prefetch(glue);

  uint16_t *marks = portMarks.data();
  size_t mask = portMarks.size() - 1, kept = 0;
  auto keep = [&](uint32_t attempt, uint32_t position) {
    attempts[kept] = attempt;
    positions[kept++] = position;
  };
  const PlacedAttempt *next = all;
  for (size_t glue = 0;; ++glue, ++next) {
    for (const PlacedAttempt *end = all + places[glue]; next != end; ++next) {
      auto [word, position] = *next;
      constexpr uint32_t perCarrier = portsOfAttempt.size();
      uint16_t &marked = marks[word / perCarrier & mask];
      uint16_t ports = portsOfAttempt[word % perCarrier];
      if (LLVM_LIKELY((marked & ports) == 0)) {
        keep(word, position);
      } else {
        marked |= ports;
        waiting.push_back(*next);
      }
    }
    if (glue == numGlue)
      break;
    prefetch(glue + lookahead);
    if (deferOnGlue(*next))
      waiting.push_back(*next);
    else
      keep(next->getAttempt(), next->position);
  }
  ready.attempts.truncate(kept);
  ready.positions.truncate(kept);
}
