//===- Grid.h - The options of an ensemble ----------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_BATCH_ENSEMBLE_GRID_H
#define TILE_LIB_UNIVERSE_BATCH_ENSEMBLE_GRID_H

#include "tile/Support/Json.h"
#include "tile/Universe/Config.h"

#include <map>

namespace tile::universe::ensemble {

/// Every combination of some options' values, each with a range of seeds: the
/// `config` of ensemble.json.
struct Grid {
  /// Takes a run's options, with "law", "seeds", "vary", "keep_runs" and
  /// "table_every".
  static llvm::Expected<Grid> parse(const Json &options);

  Json toJson() const;

  int64_t getNumPoints() const;
  int64_t getNumSeeds() const { return endSeed - firstSeed; }

  /// Returns the values at a point. Those of the last axis change fastest.
  Json getValues(int64_t point) const;

  /// Returns the path of a point's law, or nothing for the shipped one.
  std::string getLaw(int64_t point) const;

  /// Returns the options of one run, but for its law.
  Json getOptions(int64_t point, int64_t seed) const;

  /// Returns the directory of one run.
  static std::string getFolder(int64_t point, int64_t seed);

  Json fixed;
  std::map<std::string, std::vector<Json>> axes;
  int64_t firstSeed = 0, endSeed = 0;
  /// The table has a row for each multiple of this sweep, and for the last.
  int64_t tableEvery = 1;
  /// Whether each run writes its whole dataset, and not only its statistics.
  bool keepsRuns = false;
};

} // namespace tile::universe::ensemble

#endif // TILE_LIB_UNIVERSE_BATCH_ENSEMBLE_GRID_H
