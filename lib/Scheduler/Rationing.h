//===- Rationing.h - Gives up pairing where rows are too long ---*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_RATIONING_H
#define TILE_LIB_SCHEDULER_RATIONING_H

#include "Jobs.h"

namespace tile::scheduler {

/// Returns a bit for each transfer of the phase that is to go unpaired, so that
/// tile t takes at least `windows[t]` fewer of the paired jobs in `list`, or
/// none. Short ones go first, as pairing saves them the fewest cycles.
llvm::BitVector chooseUnpaired(const JobList &list,
                               std::vector<int64_t> windows);

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_RATIONING_H
