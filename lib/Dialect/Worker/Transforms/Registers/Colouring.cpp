//===- Colouring.cpp - Fits groups of values into a register file ---------===//

#include "Colouring.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <numeric>

using namespace tile;
using namespace tile::worker;

namespace {
class Search {
public:
  Search(ArrayRef<Demand> demands, int numRegisters, bool widestFirst);

  /// Backtracks at most `retreats` times, and after that skips what does not
  /// fit.
  Colouring run(int retreats) &&;

private:
  /// The registers that are free for `demand`, the most promising last.
  SmallVector<int, 4> getChoices(const Demand &demand) const;
  void toggle(const Demand &demand, int number);

  ArrayRef<Demand> demands;
  std::vector<int> order;
  std::vector<llvm::BitVector> taken;
};
} // namespace

static int getStart(const Demand &demand) {
  unsigned start = -1;
  for (const llvm::BitVector &times : demand.occupied)
    start = std::min<unsigned>(start, times.find_first());
  return start;
}

Search::Search(ArrayRef<Demand> demands, int numRegisters, bool widestFirst)
    : demands(demands), order(demands.size()),
      taken(numRegisters, llvm::BitVector(demands[0].occupied[0].size())) {
  auto keys = llvm::map_to_vector(demands, [&](const Demand &demand) {
    return std::tuple(!demand.isPinned, demand.number < 0,
                      widestFirst ? -demand.getWidth() : 0, getStart(demand));
  });
  std::iota(order.begin(), order.end(), 0);
  llvm::stable_sort(order, [&](int a, int b) { return keys[a] < keys[b]; });
}

SmallVector<int, 4> Search::getChoices(const Demand &demand) const {
  // The many slots of a frame are alike, so a few choices will do.
  constexpr size_t kMostChoices = 12;
  auto clashes = [&](int first) {
    for (auto [offset, times] : llvm::enumerate(demand.occupied))
      if (taken[first + offset].anyCommon(times))
        return true;
    return false;
  };
  int width = demand.getWidth(), end = taken.size();
  SmallVector<int, 4> choices;
  for (int first = 0; first + width <= end && choices.size() < kMostChoices;
       first += width)
    if ((!demand.isPinned || first == demand.number) && !clashes(first))
      choices.push_back(first);

  // Beside a register that is in use, it breaks up no larger group.
  auto getMerit = [&](int first) {
    int buddy = first ^ width;
    return std::tuple(first == demand.number,
                      buddy + width <= end && clashes(buddy), -first);
  };
  llvm::sort(choices, [&](int a, int b) { return getMerit(a) < getMerit(b); });
  return choices;
}

void Search::toggle(const Demand &demand, int number) {
  for (auto [offset, times] : llvm::enumerate(demand.occupied))
    taken[number + offset] ^= times;
}

Colouring Search::run(int retreats) && {
  std::vector<int> numbers(demands.size(), -1);
  std::vector<SmallVector<int, 4>> untried(demands.size());
  for (size_t depth = 0; depth < order.size(); ++depth) {
    untried[depth] = getChoices(demands[order[depth]]);
    while (untried[depth].empty() && depth > 0 && retreats > 0) {
      --retreats;
      int &previous = numbers[order[--depth]];
      if (previous >= 0)
        toggle(demands[order[depth]], std::exchange(previous, -1));
    }
    if (!untried[depth].empty())
      toggle(demands[order[depth]],
             numbers[order[depth]] = untried[depth].pop_back_val());
  }
  return {std::move(numbers)};
}

Colouring worker::colour(ArrayRef<Demand> demands, int numRegisters) {
  constexpr int kRetreats = 200;
  if (demands.empty())
    return {};
  Colouring greedy = Search(demands, numRegisters, true).run(0);
  if (greedy.isComplete())
    return greedy;
  for (bool widestFirst : {false, true}) {
    Colouring found = Search(demands, numRegisters, widestFirst).run(kRetreats);
    if (found.isComplete())
      return found;
  }
  return greedy;
}
