//===- PhaseScheduler.h - Schedules the phases of functions -----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_PHASESCHEDULER_H
#define TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_PHASESCHEDULER_H

#include "tile/Dialect/Exchange/IR/FunctionProgram.h"
#include "tile/Placement/SupportStorage.h"
#include "tile/Scheduler/Scheduler.h"

#include <deque>

namespace tile::exchange {

/// All that scheduling adds to a phase op.
struct PhaseOutcome {
  static PhaseOutcome get(PhaseOp phase);
  static PhaseOutcome get(mlir::MLIRContext *context, Shared<Schedule> schedule,
                          const PhaseReport &report);
  /// Leaves the phase without patches.
  void storeIn(PhaseOp phase) const;

  TimingAttr timing;
  Shared<Schedule> schedule;
  Shared<AllocationTable> rows;
};

/// The summaries, by step, of a program whose phases have `outcomes`.
std::vector<PhaseSummary> getSummaries(const Program &program,
                                       ArrayRef<PhaseOutcome> outcomes);

/// The support that the rows of `outcomes` need, each stored whole.
SupportNeed getSupportNeed(const Program &program,
                           ArrayRef<PhaseOutcome> outcomes);

/// Schedules many phases in parallel, and identical ones once.
class PhaseScheduler {
public:
  struct Job {
    ExchangePhase phase;
    bool done = false;
    PhaseOutcome outcome;
    /// Why the phase has no schedule, if it has none.
    std::string error;
  };

  /// For the phases of `program` and its rivals. A `maxRowBytes` of 0 sets no
  /// limit.
  PhaseScheduler(mlir::MLIRContext *context, const Program &program,
                 unsigned maxRowBytes);

  /// The job is done by the next `run`, and lives as long as this object.
  const Job &request(ExchangePhase phase);
  void run();

private:
  mlir::MLIRContext *context;
  SchedulerOptions options;
  std::deque<Job> jobs;
};

} // namespace tile::exchange

#endif // TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_PHASESCHEDULER_H
