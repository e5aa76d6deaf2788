//===- CompileReport.h - Explains the plan that won -------------*- C++ -*-===//

#ifndef TILE_PIPELINES_COMPILEREPORT_H
#define TILE_PIPELINES_COMPILEREPORT_H

#include "tile/Dialect/Exchange/IR/FunctionProgram.h"
#include "tile/Package/EntryPoint.h"
#include "tile/Support/JsonFwd.h"
#include "tile/Support/LLVM.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/raw_ostream.h"

namespace tile {

/// All cycles are simulated cycles of one call.
struct CompileReport {
  struct Finalist {
    std::vector<std::string> grids;
    /// By the planner, by the resource model and with exact schedules; 0 where
    /// the finalist did not get that far.
    int64_t estimated, modelled, scheduled;
    bool mapped, fits, won;
  };
  struct Phase {
    std::string name;
    int64_t executions, horizon;
    /// No schedule can beat the load on this resource of this tile.
    int64_t bound;
    std::string resource;
    int tile;
    /// The index of its entry point.
    unsigned entry;
  };
  struct Entry {
    std::string name;
    int64_t predictedCycles;
  };

  /// With several entry points, this and the finalists' figures are geometric
  /// means over them.
  int64_t predictedCycles = 0;
  /// Empty, unless there are several.
  std::vector<Entry> entries;
  /// How often a call runs the program, each time on a part of the batch.
  int64_t batchPasses = 1;
  std::vector<std::string> grids;
  /// For each GEMM, the exponent of its FP8 scale if it has one.
  std::vector<std::optional<int>> fp8Scales;
  std::vector<Finalist> finalists;
  std::vector<Phase> phases;
  /// What the user should know of how the model was imported.
  std::vector<std::string> notes;
  llvm::MapVector<StringRef, double> secondsPerPass;
  /// Empty, unless there are several. Only they then have finalists and phases.
  std::vector<CompileReport> cards;

  /// Describes the winner that `program` is, and its rivals.
  static CompileReport get(const exchange::FunctionProgram &program);
  /// Adds up the cards of a pipeline.
  static CompileReport join(std::vector<CompileReport> cards,
                            ArrayRef<EntryPoint> entryPoints);

  Json toJson() const;
  void printSummary(llvm::raw_ostream &os) const;
};

} // namespace tile

#endif // TILE_PIPELINES_COMPILEREPORT_H
