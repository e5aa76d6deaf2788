//===- Deferral.cpp - Which attempts of an area must wait -----------------===//

#include "Deferral.h"

using namespace tile;
using namespace tile::universe;

using oph::kPortsPerCarrier;
using oph::kSeamsPerCarrier;

constexpr int64_t minMarkWords = 1 << 8, maxMarkWords = 1 << 20;

/// How many attempts ahead the sites of a glue seam are prefetched.
constexpr size_t lookahead = 128;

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

bool Deferral::deferOnGlue(PlacedAttempt placed) {
  int64_t seam =
      placed.getAttempt() / 2 - partition.geometry.sizes.internalSeams;
  const oph::SeamSites &sites = partition.geometry.glue[seam];
  auto forEachMark = [&, mask = portMarks.size() - 1](auto visit) {
    for (uint32_t port : {sites.a, sites.b})
      if (carriers.contains(port / kPortsPerCarrier))
        visit(portMarks[port / kPortsPerCarrier & mask],
              1 << port % kPortsPerCarrier);
    if (partition.ordersByPlaquette)
      for (uint32_t plaquette : {sites.plus, sites.minus})
        visit(plaquetteMarks[plaquette / 16 & mask], 1 << plaquette % 16);
  };
  bool waits = placed.isOnBorder() &&
               (regions.size() == 1 ||
                !partition.getReachOfSeam(seam).isWithin(regions));
  forEachMark([&](uint16_t marks, int bit) { waits |= (marks & bit) != 0; });
  if (waits)
    forEachMark([](uint16_t &marks, int bit) { marks |= bit; });
  return waits;
}

void Deferral::divide(ArrayRef<PlacedAttempt> batch, Chunk &ready,
                      std::vector<PlacedAttempt> &waiting) {
  ready.attempts.resize_for_overwrite(batch.size());
  ready.positions.resize_for_overwrite(batch.size());
  uint32_t *attempts = ready.attempts.data(),
           *positions = ready.positions.data();
  uint32_t firstGlue = 2 * partition.geometry.sizes.internalSeams;
  const oph::SeamSites *glue = partition.geometry.glue.data();
  uint16_t *marks = portMarks.data();
  size_t mask = portMarks.size() - 1, kept = 0;
  for (const PlacedAttempt *next = batch.begin(), *last = batch.end() - 1;
       next <= last; ++next) {
    uint32_t ahead =
        (static_cast<size_t>(last - next) < lookahead ? last : next + lookahead)
            ->getAttempt();
    __builtin_prefetch(glue + (std::max(ahead, firstGlue) - firstGlue) / 2);

    PlacedAttempt placed = *next;
    bool waits = false;
    if (LLVM_LIKELY(placed.word < firstGlue)) {
      uint16_t &marked = marks[placed.word / portsOfAttempt.size() & mask];
      uint16_t ports = portsOfAttempt[placed.word % portsOfAttempt.size()];
      if (waits = marked & ports; LLVM_UNLIKELY(waits))
        marked |= ports;
    } else {
      waits = deferOnGlue(placed);
    }
    if (LLVM_UNLIKELY(waits)) {
      waiting.push_back(placed);
      continue;
    }
    attempts[kept] = placed.getAttempt();
    positions[kept++] = placed.position;
  }
  ready.attempts.truncate(kept);
  ready.positions.truncate(kept);
}
