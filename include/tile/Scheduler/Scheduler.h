//===- Scheduler.h - Scheduling exchange phases -----------------*- C++ -*-===//

#ifndef TILE_SCHEDULER_SCHEDULER_H
#define TILE_SCHEDULER_SCHEDULER_H

#include "tile/Scheduler/LowerBound.h"
#include "tile/Scheduler/Schedule.h"

namespace tile {

struct SchedulerOptions {
  /// The most bytes that any one row may take. The scheduler gives up cycles to
  /// keep to it, or fails and says why.
  std::optional<uint32_t> maxRowBytes;
  /// Whether a sender may borrow its partner's lane, for 64-bit items.
  bool mayPair = true;
};

struct PhaseReport {
  int32_t horizon = 0;
  /// A tile whose row lasts until the horizon.
  int lastTile = 0;
  LowerBound lowerBound;
  /// The size of each logical tile's row, which is zero if it is inactive.
  std::vector<uint32_t> rowBytes;
  /// The most on any tile.
  uint32_t maxRowBytes = 0;
  uint32_t maxPatchedWords = 0;
};

struct ScheduledPhase {
  Schedule schedule;
  PhaseReport report;
};

/// Schedules `phase`. It fails only if the phase does not verify, if a transfer
/// goes to no tile but its source, if the row budget cannot be met, or past
/// 2^30 cycles. Safe to call from several threads.
llvm::Expected<ScheduledPhase>
schedulePhase(const ExchangePhase &phase, const SchedulerOptions &options = {});

/// Measures `schedule`, which must verify.
PhaseReport getReport(const Schedule &schedule, const ExchangePhase &phase);

} // namespace tile

#endif // TILE_SCHEDULER_SCHEDULER_H
