//===- Cuts.h - Where to cut a chain of steps -------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_CARDS_CUTS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_CARDS_CUTS_H

#include "Tasks.h"

namespace tile::mid {

/// Tasks that must share a card.
struct Step {
  SmallVector<unsigned, 1> tasks;
  /// What the steps up to this one give to later ones.
  double bytesAfter = 0;
};

/// Puts all tasks in one order, in which values flow forwards, and the entry
/// points reach each weight and each global together.
std::vector<Step> orderTasks(const Tasks &tasks);

/// Cuts that order into stages.
class Cutter {
public:
  explicit Cutter(const Tasks &tasks);

  int getMostStages() const { return places.size() - 1; }
  /// The part that no cut divides with the most resident bytes: these, and its
  /// task that has most of them.
  std::pair<double, mlir::Operation *> findLargestPart() const;
  /// The fewest stages with at most `bytes` each, which that part must be in.
  int countStages(double bytes) const;
  /// Gives each task its stage, or nothing if one would exceed `bytes`.
  std::optional<std::vector<int>> cut(int stages, double bytes) const;

private:
  struct Load {
    double bytes = 0, cycles = 0;
  };

  /// For each later place, the load of a stage from `first` to there. The list
  /// ends before one exceeds `bytes`.
  std::vector<Load> getLoads(size_t first, double bytes) const;
  double getCutCost(size_t place, double meanCycles) const;

  const Tasks &tasks;
  std::vector<Step> steps;
  /// The steps before which a stage may start, and then the end.
  std::vector<size_t> places;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_CARDS_CUTS_H
