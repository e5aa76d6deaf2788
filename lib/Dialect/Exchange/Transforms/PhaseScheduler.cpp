//===- PhaseScheduler.cpp - Schedules the phases of functions -------------===//

#include "PhaseScheduler.h"

#include "tile/Scheduler/RowSharing.h"

#include "llvm/Support/Parallel.h"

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
}

static std::vector<int64_t> getRowBytes(const Program &program,
                                        ArrayRef<PhaseOutcome> outcomes) {
  // Rows start at multiples of 8, and an idle tile's holds a return.
  constexpr int kRowAlignment = 8;
  std::vector<int64_t> rowBytes(program.numTiles);
  for (const PhaseOutcome &outcome : outcomes)
    for (auto [tile, bytes] : llvm::enumerate(rowBytes))
      bytes += llvm::alignTo(std::max(outcome.rows->lookup(tile).bytes, 1U),
                             kRowAlignment);
  return rowBytes;
}

SupportNeed exchange::getSupportNeed(const Program &program,
                                     ArrayRef<PhaseOutcome> outcomes) {
  return tile::getSupportNeed(program, getRowBytes(program, outcomes));
}

SupportNeed exchange::getSharedSupportNeed(const Program &program,
                                           ArrayRef<PhaseOutcome> outcomes) {
  SmallVector<unsigned> steps = program.getPhases();
  std::vector<PhaseRows> phases(steps.size());
  llvm::parallelFor(0, steps.size(), [&](size_t index) {
    ExchangePhase phase = program.resolve(program.steps[steps[index]]);
    phases[index] = llvm::cantFail(
        assembleRows(getTimedRows(*outcomes[index].schedule, phase),
                     kKernelCodeEnd, phase.iterations));
  });
  std::vector<SmallVector<ArrayRef<uint32_t>>> rowsOfTile(kNumTiles);
  for (const PhaseRows &rows : phases)
    for (const ExchangeRow &row : rows)
      rowsOfTile[row.tile].push_back(row.words);

  std::vector<int64_t> rowBytes = getRowBytes(program, outcomes);
  for (auto [bytes, rows] : llvm::zip(rowBytes, rowsOfTile))
    for (auto [members, patched] : findSharedRows(rows, UINT32_MAX))
      bytes -= 4 * std::max<int64_t>(
                       getWordsSavedBySharing(members.size(),
                                              rows[members.front()].size(),
                                              patched.size()),
                       0);
  return tile::getSupportNeed(program, rowBytes);
}

PhaseScheduler::PhaseScheduler(MLIRContext *context, unsigned maxRowBytes)
    : context(context) {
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
  llvm::parallelFor(0, pending.size(), [&](size_t) {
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
