//===- Coalescing.cpp - Fewer transfers with the same effect --------------===//

#include "Coalescing.h"

#include "Hazards.h"
#include "Window.h"
#include "tile/Scheduler/LowerBound.h"

#include <unordered_map>

using namespace tile;
using namespace tile::scheduler;

/// Coalescing pays if it leaves at most this share of the busiest tile's
/// transfers, or of the lower bound.
constexpr double kPayingTransfers = 0.875;
constexpr double kPayingBound = 0.97;

/// Marks each transfer that touches a word twice, or a word that another
/// touches, where one of the two accesses is a write.
static llvm::BitVector findOrderedTransfers(const ExchangePhase &phase) {
  std::vector<ElementMask> stored(kNumTiles);
  for (const Transfer &transfer : phase.transfers)
    for (auto [tile, address] : transfer.destinations)
      stored[tile] |= getElements(address, transfer.words);

  std::vector<std::vector<Access>> accesses(kNumTiles);
  for (auto [index, transfer] : llvm::enumerate(phase.transfers)) {
    uint32_t owner = index, words = transfer.words;
    if (stored[transfer.source] &
        getElements(transfer.address, words, phase.iterations))
      for (uint32_t address : transfer.address.expand(phase.iterations))
        accesses[transfer.source].push_back({address, words, owner, false});
    for (auto [tile, address] : transfer.destinations)
      accesses[tile].push_back({address, words, owner, true});
  }

  llvm::BitVector ordered(phase.transfers.size());
  auto mark = [&](const Access &earlier, const Access &later) {
    ordered.set(earlier.owner).set(later.owner);
  };
  HazardFinder finder;
  for (const std::vector<Access> &onTile : accesses)
    if (finder.hasHazards(onTile))
      HazardFinder::forEachHazard(onTile, mark);
  return ordered;
}

static std::pair<int, uint32_t> getPlace(const Destination &destination) {
  return {destination.tile, destination.address};
}

/// Whether `next` starts where `transfer` ends, on every tile.
static bool isContinuedBy(const Transfer &transfer, const Transfer &next) {
  uint32_t bytes = 4 * transfer.words;
  if (next.address.first != transfer.address.first + bytes ||
      !next.address.movesWith(transfer.address))
    return false;
  SmallVector<Destination> ends(transfer.destinations.begin(),
                                transfer.destinations.end());
  SmallVector<Destination> starts(next.destinations.begin(),
                                  next.destinations.end());
  for (Destination &end : ends)
    end.address += bytes;
  std::ranges::sort(ends, {}, getPlace);
  std::ranges::sort(starts, {}, getPlace);
  return ends == starts;
}

namespace {

/// Most phases have nothing to coalesce, so a transfer is copied only when it
/// grows, and dependencies are found only when two transfers fit.
class Coalescer {
public:
  explicit Coalescer(const ExchangePhase &phase)
      : phase(phase), bySource(kNumTiles), absorbed(phase.transfers.size()) {
    for (auto [index, transfer] : llvm::enumerate(phase.transfers))
      bySource[transfer.source].push_back(index);
  }

  void mergeAdjacent();
  void joinMulticasts();
  /// The phase as it now is, if it has changed.
  std::optional<ExchangePhase> getResult() const;

private:
  using Key = std::array<uint32_t, 3>;

  /// Sorts each tile's transfers by key, and has each one absorb those after it
  /// for as long as they fit.
  void combine(function_ref<Key(const Transfer &)> getKey,
               function_ref<bool(const Transfer &, const Transfer &)> fits,
               function_ref<void(Transfer &, const Transfer &)> absorb);

  const Transfer &get(uint32_t index) const {
    auto found = grown.find(index);
    return found == grown.end() ? phase.transfers[index] : found->second;
  }
  bool isOrdered(uint32_t index) {
    if (ordered.empty())
      ordered = findOrderedTransfers(phase);
    return ordered[index];
  }

  const ExchangePhase &phase;
  std::vector<std::vector<uint32_t>> bySource;
  std::unordered_map<uint32_t, Transfer> grown;
  llvm::BitVector absorbed, ordered;
};

} // namespace

void Coalescer::combine(
    function_ref<Key(const Transfer &)> getKey,
    function_ref<bool(const Transfer &, const Transfer &)> fits,
    function_ref<void(Transfer &, const Transfer &)> absorb) {
  std::vector<std::pair<Key, uint32_t>> sorted;
  for (const std::vector<uint32_t> &indices : bySource) {
    sorted.clear();
    for (uint32_t index : indices)
      if (!absorbed[index])
        sorted.emplace_back(getKey(get(index)), index);
    llvm::sort(sorted);

    std::optional<uint32_t> head;
    for (uint32_t index : llvm::make_second_range(sorted)) {
      if (!head || !fits(get(*head), get(index)) || isOrdered(*head)) {
        head = index;
      } else if (!isOrdered(index)) {
        absorb(grown.try_emplace(*head, phase.transfers[*head]).first->second,
               get(index));
        absorbed.set(index);
      }
    }
  }
}

void Coalescer::mergeAdjacent() {
  combine(
      [](const Transfer &transfer) {
        Destination lowest =
            std::ranges::min(transfer.destinations, {}, getPlace);
        return Key{uint32_t(lowest.tile), lowest.address,
                   transfer.address.first};
      },
      isContinuedBy,
      [](Transfer &transfer, const Transfer &next) {
        transfer.words += next.words;
      });
}

void Coalescer::joinMulticasts() {
  combine(
      [](const Transfer &transfer) {
        return Key{transfer.address.first, transfer.words,
                   uint32_t(transfer.address.stride)};
      },
      [](const Transfer &transfer, const Transfer &other) {
        return transfer.words == other.words &&
               transfer.address == other.address;
      },
      [](Transfer &transfer, const Transfer &other) {
        llvm::append_range(transfer.destinations, other.destinations);
      });
}

std::optional<ExchangePhase> Coalescer::getResult() const {
  if (grown.empty())
    return std::nullopt;
  ExchangePhase result{phase.name, phase.iterations, {}};
  result.transfers.reserve(absorbed.size() - absorbed.count());
  for (uint32_t index = 0; index < absorbed.size(); ++index)
    if (!absorbed[index])
      result.transfers.push_back(get(index));
  return result;
}

/// The most transfers that one tile sends and receives.
static double getMostTransfers(const ExchangePhase &phase) {
  std::vector<uint32_t> counts(kNumTiles);
  for (const Transfer &transfer : phase.transfers) {
    ++counts[transfer.source];
    for (const Destination &destination : transfer.destinations)
      ++counts[destination.tile];
  }
  return std::ranges::max(counts);
}

static bool pays(const ExchangePhase &coalesced, const ExchangePhase &listed) {
  return getMostTransfers(coalesced) <=
             kPayingTransfers * getMostTransfers(listed) ||
         double(getLowerBound(coalesced).cycles) <=
             kPayingBound * double(getLowerBound(listed).cycles);
}

std::optional<ExchangePhase> scheduler::coalesce(const ExchangePhase &phase) {
  Coalescer coalescer(phase);
  coalescer.mergeAdjacent();
  coalescer.joinMulticasts();
  std::optional<ExchangePhase> result = coalescer.getResult();
  if (result && !pays(*result, phase))
    return std::nullopt;
  return result;
}
