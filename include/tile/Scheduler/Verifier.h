//===- Verifier.h - The rows of a schedule that verifies --------*- C++ -*-===//

#ifndef TILE_SCHEDULER_VERIFIER_H
#define TILE_SCHEDULER_VERIFIER_H

#include "tile/Scheduler/Schedule.h"

namespace tile {

/// Does what verify() and getTimedRows() do, but derives the rows only once.
llvm::Expected<std::vector<TimedRow>>
getVerifiedRows(const Schedule &schedule, const ExchangePhase &phase);

} // namespace tile

#endif // TILE_SCHEDULER_VERIFIER_H
