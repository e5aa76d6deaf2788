//===- Judge.h - Runs exchange rows against their problem -------*- C++ -*-===//

#ifndef TILE_SIMULATOR_JUDGE_H
#define TILE_SIMULATOR_JUDGE_H

#include "tile/Simulator/Report.h"
#include "tile/Target/Machine/ExchangeProblem.h"
#include "tile/Target/Machine/ExchangeRows.h"

namespace tile {

/// The figures of a phase whose rows are right.
struct Verdict {
  int64_t horizon = 0;
  /// See PhaseCycles::busiest.
  int64_t busiest = 0;
  /// The most on any tile.
  int64_t rowBytes = 0;
  int64_t patchedWords = 0;
};

/// Runs every iteration of `rows` on the simulated fabric, and compares the
/// memory with what the transfers of `problem`, which must verify, leave. An
/// error starts with the broken rule, as `[rule]`.
llvm::Expected<Verdict> judgePhase(const ExchangePhase &problem,
                                   const PhaseRows &rows);

/// Judges a ROWS file against a PROBLEM file, and prints a line for each phase
/// that is right. The error has a line for each that is not. The report counts
/// the phases as if they ran one after another.
llvm::Expected<Report> judgeRowsFile(StringRef rowsPath, StringRef problemPath,
                                     llvm::raw_ostream &os);

} // namespace tile

#endif // TILE_SIMULATOR_JUDGE_H
