//===- Search.h - The steps of scheduling a phase ---------------*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_SEARCH_H
#define TILE_LIB_SCHEDULER_SEARCH_H

#include "tile/Scheduler/Scheduler.h"

namespace tile::scheduler {

/// Checks that `phase` verifies, and that no transfer goes only to its source.
llvm::Error checkSchedulable(const ExchangePhase &phase);

/// Schedules `phase`, which must be schedulable. `room` is empty, or has the
/// bytes that are free for each tile's row. If no attempt fits in them, the
/// result is the one that overflows least.
llvm::Expected<ScheduledPhase> search(const ExchangePhase &phase,
                                      const SchedulerOptions &options,
                                      ArrayRef<uint32_t> room = {});

/// Weighs cycles against row bytes. Of two schedules, the cheaper is kept.
int64_t getCost(const PhaseReport &report);

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_SEARCH_H
