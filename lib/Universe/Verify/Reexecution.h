//===- Reexecution.h - Executes a stored run again --------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_VERIFY_REEXECUTION_H
#define TILE_LIB_UNIVERSE_VERIFY_REEXECUTION_H

#include "Comparison.h"
#include "Dataset/Checkpoint.h"

namespace tile::universe {

/// The files that a stored run says it has.
struct Listing {
  Contents contents;
  /// Its options decide the records and checkpoints from this sweep on. Before
  /// that they may have been others, and only the lists tell.
  int64_t optionsSince = 0;
};

/// Executes `plan` from its preparation, and gives `files` all that it makes.
llvm::Error reexecute(const RunPlan &plan, const Listing &listing,
                      Comparison &files, llvm::raw_ostream &progress);

/// Checks that `plan` gives the files of `contents`, which end at a checkpoint
/// of an unfinished run of the original program.
llvm::Error checkOptions(const RunDirectory &run, const RunPlan &plan,
                         const Contents &contents, llvm::raw_ostream &progress);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_VERIFY_REEXECUTION_H
