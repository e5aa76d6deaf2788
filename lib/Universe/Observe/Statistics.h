//===- Statistics.h - The table of stats.npz --------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_OBSERVE_STATISTICS_H
#define TILE_LIB_UNIVERSE_OBSERVE_STATISTICS_H

#include "Census.h"
#include "tile/Universe/RunDirectory.h"

#include <map>

namespace tile::universe {

/// A table with a row for each sweep.
class Statistics {
public:
  /// Has the dataset's columns and one for each of the law's `tallies`.
  explicit Statistics(ArrayRef<std::string> tallies);

  void append(StringRef column, int64_t value);
  void append(StringRef column, const Histogram &counts);
  void appendReal(StringRef column, double value);

  /// Returns the running clock of the last row, or 0.
  double getSeconds() const;

  /// Returns the names in ASCII order.
  std::vector<std::string> getColumnNames() const;

  void addTo(NpzWriter &arrays, StringRef prefix) const;
  void restore(ArrayReader &arrays, StringRef prefix, int64_t sweeps);

private:
  /// Reals are kept as their bits.
  std::map<std::string, std::vector<int64_t>> columns;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_OBSERVE_STATISTICS_H
