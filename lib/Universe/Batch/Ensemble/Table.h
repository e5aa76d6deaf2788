//===- Table.h - Means and standard errors of an ensemble -------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_BATCH_ENSEMBLE_TABLE_H
#define TILE_LIB_UNIVERSE_BATCH_ENSEMBLE_TABLE_H

#include "Grid.h"
#include "tile/Universe/RunDirectory.h"

namespace tile::universe::ensemble {

constexpr llvm::StringLiteral kStatisticsFile = "stats.npz";
constexpr llvm::StringLiteral kTableFile = "table.csv";

/// The table is made in memory, and `verify` reads it whole.
constexpr int64_t kMaxRows = 100'000;

/// Returns table.csv, made from the statistics of the runs in `directory`.
llvm::Expected<std::string> makeTable(const Grid &grid,
                                      const RunDirectory &directory);

/// Checks that a law's tally would have a column to itself.
llvm::Error checkTally(StringRef name);

} // namespace tile::universe::ensemble

#endif // TILE_LIB_UNIVERSE_BATCH_ENSEMBLE_TABLE_H
