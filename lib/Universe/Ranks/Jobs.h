//===- Jobs.h - Independent work on all threads of all ranks ----*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_RANKS_JOBS_H
#define TILE_LIB_UNIVERSE_RANKS_JOBS_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

namespace tile::universe {

/// Hands the jobs out in rising order, each to the next thread that is free.
/// There `run` works `Alone`. The root passes each result to `collect` as it
/// arrives, one at a time. After an error no job starts, and every rank returns
/// the error of the lowest job.
///
/// Every rank must call this together, unless the caller is `Alone`. The root's
/// `count` holds, and each rank's own `mostThreads`.
llvm::Error forEachJob(int64_t count, int mostThreads,
                       function_ref<llvm::Expected<std::string>(int64_t)> run,
                       function_ref<llvm::Error(int64_t, std::string)> collect);

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_RANKS_JOBS_H
