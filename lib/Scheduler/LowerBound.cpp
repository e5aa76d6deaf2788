//===- LowerBound.cpp - What no schedule of a phase can beat --------------===//

#include "tile/Scheduler/LowerBound.h"

#include "Window.h"

using namespace tile;
using namespace tile::scheduler;

StringRef tile::getName(Resource resource) {
  switch (resource) {
  case Resource::Send:
    return "send";
  case Resource::Receive:
    return "receive";
  case Resource::Element:
    return "element";
  }
  llvm_unreachable("unknown resource");
}

namespace {

/// The work of one tile, in half cycles.
struct Load {
  int64_t sent = 0, received = 0;
  std::array<int64_t, kNumElements> elements{};
  /// The last transfer that it was found to be a destination of.
  const Transfer *takes = nullptr;

  void add(int64_t &port, uint32_t address, uint32_t words, bool paired) {
    int halfCycles = paired ? 1 : 2;
    port += int64_t(halfCycles) * words;
    forEachElement(address, words, /*paired=*/false, ~0U,
                   [&](int element, int32_t first, int32_t end) {
                     elements[element] += halfCycles * (end - first);
                   });
  }
};

} // namespace

LowerBound tile::getLowerBound(const ExchangePhase &phase) {
  std::vector<Load> loads(kNumTiles);
  for (const Transfer &transfer : phase.transfers) {
    for (const Destination &destination : transfer.destinations)
      loads[destination.tile].takes = &transfer;
    bool allPaired = true;
    for (auto [tile, address] : transfer.destinations) {
      bool paired = loads[getPartner(tile)].takes == &transfer;
      loads[tile].add(loads[tile].received, address, transfer.words, paired);
      allPaired &= paired;
    }
    Load &source = loads[transfer.source];
    source.add(source.sent, transfer.address.first, transfer.words, allPaired);
  }

  LowerBound bound;
  auto consider = [&](int64_t halfCycles, int tile, Resource resource) {
    if (int64_t cycles = (halfCycles + 1) / 2; cycles > bound.cycles)
      bound = {cycles, tile, resource};
  };
  for (auto [tile, load] : llvm::enumerate(loads)) {
    consider(load.sent, tile, Resource::Send);
    consider(load.received, tile, Resource::Receive);
  }
  for (auto [tile, load] : llvm::enumerate(loads))
    consider(std::ranges::max(load.elements), tile, Resource::Element);
  return bound;
}
