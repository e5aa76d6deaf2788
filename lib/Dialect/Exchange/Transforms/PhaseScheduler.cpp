//===- PhaseScheduler.cpp - Schedules the phases of functions -------------===//

#include "PhaseScheduler.h"

#include "tile/Support/Parallel.h"

#include <atomic>

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

PhaseOutcome PhaseOutcome::get(PhaseOp phase) {
  return {phase.getTimingAttr(), phase.getSchedule(), phase.getRows()};
}

PhaseOutcome PhaseOutcome::get(MLIRContext *context, Shared<Schedule> schedule,
                               const PhaseReport &report) {
  AllocationTable rows;
  for (auto [tile, bytes] : llvm::enumerate(report.rowBytes))
    rows.reserve(tile, bytes);
  const LowerBound &bound = report.lowerBound;
  return {TimingAttr::get(context, report.horizon, bound.cycles,
                          getName(bound.resource), bound.tile),
          std::move(schedule), std::move(rows)};
}

void PhaseOutcome::storeIn(PhaseOp phase) const {
  phase.setTimingAttr(timing);
  phase.setSchedule(schedule);
  phase.setRows(rows);
  phase.setPatches({});
}

std::vector<PhaseSummary>
exchange::getSummaries(const Program &program,
                       ArrayRef<PhaseOutcome> outcomes) {
  std::vector<PhaseSummary> summaries(program.steps.size());
  for (auto [step, outcome] : llvm::zip(program.getPhases(), outcomes))
    summaries[step] = {outcome.timing.getHorizon(), &*outcome.rows};
  return summaries;
}

SupportNeed exchange::getSupportNeed(const Program &program,
                                     ArrayRef<PhaseOutcome> outcomes) {
  return SupportNeed(getSupportSizes(program, getSummaries(program, outcomes)));
}

PhaseScheduler::PhaseScheduler(MLIRContext *context, const Program &program,
                               unsigned maxRowBytes)
    : context(context) {
  // The last of an odd number of tiles would borrow a lane from one that is not
  // in use, and so is sent no condition.
  options.mayPair =
      program.numTiles % 2 == 0 ||
      llvm::none_of(program.repeats, [](const Program::Repeat &repeat) {
        return repeat.condition.has_value();
      });
  if (maxRowBytes)
    options.maxRowBytes = maxRowBytes;
}

const PhaseScheduler::Job &PhaseScheduler::request(ExchangePhase phase) {
  phase.name.clear();
  for (const Job &job : jobs)
    if (job.phase == phase)
      return job;
  return jobs.emplace_back(Job{.phase = std::move(phase)});
}

void PhaseScheduler::run() {
  SmallVector<std::pair<size_t, Job *>> pending;
  for (Job &job : jobs) {
    if (std::exchange(job.done, true))
      continue;
    size_t size = 0;
    for (const Transfer &transfer : job.phase.transfers)
      size += 1 + transfer.destinations.size();
    pending.emplace_back(size, &job);
  }
  // Starting with the largest keeps all threads busy to the end.
  llvm::sort(pending, std::greater());
  std::atomic<size_t> next = 0;
  std::vector<ScheduledPhase> results(pending.size());
  parallelFor(0, pending.size(), [&](size_t) {
    size_t index = next++;
    Job &job = *pending[index].second;
    if (llvm::Error error =
            schedulePhase(job.phase, options).moveInto(results[index]))
      job.error = llvm::toString(std::move(error));
  });
  // The context may have threading turned off, so attributes are made here.
  for (auto [job, result] :
       llvm::zip(llvm::make_second_range(pending), results))
    job->outcome =
        PhaseOutcome::get(context, std::move(result.schedule), result.report);
}
