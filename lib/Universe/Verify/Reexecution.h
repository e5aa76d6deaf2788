//===- Reexecution.h - Executes a stored run again --------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_VERIFY_REEXECUTION_H
#define TILE_LIB_UNIVERSE_VERIFY_REEXECUTION_H

#include "Dataset/Checkpoint.h"
#include "tile/Universe/Universe.h"

namespace tile::universe {

/// What verification reads of run.json besides the plan.
struct Listing {
  Contents contents;
  llvm::json::Object end, totals;
  int64_t sweeps = 0;
};

bool fromJSON(const llvm::json::Value &value, Listing &listing,
              llvm::json::Path path);

/// Executes `plan` from its preparation, and adds to `verdict` the files that
/// were compared and where they differ.
llvm::Error reexecute(const RunDirectory &run, const RunPlan &plan,
                      const Listing &listing, Verdict &verdict,
                      llvm::raw_ostream &progress);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_VERIFY_REEXECUTION_H
