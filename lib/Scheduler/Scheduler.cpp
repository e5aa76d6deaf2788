//===- Scheduler.cpp - Trying strategies on a phase -----------------------===//

#include "tile/Scheduler/Scheduler.h"

#include "Dispatcher.h"
#include "Events.h"
#include "tile/Support/Error.h"

#include "llvm/Support/Parallel.h"

using namespace tile;
using namespace tile::scheduler;

/// Builds every row, and fills in all of the report but the lower bound.
static llvm::Expected<PhaseReport> measure(const Schedule &schedule,
                                           const ExchangePhase &phase) {
  std::vector<TileEvents> events = getEvents(schedule, phase);
  std::vector<std::optional<AddressSequence>> bases = getMovingBases(phase);
  PhaseReport report;
  report.rowBytes.resize(kNumTiles);
  for (int tile = 0; tile < kNumTiles; ++tile) {
    TimedRow row = getTimedRow(tile, events[tile], bases[tile], phase);
    if (!row.isActive())
      continue;
    llvm::Expected<BuiltRow> built = buildRow(row);
    if (!built)
      return built.takeError();
    for (const Instruction &instruction : built->instructions)
      report.rowBytes[tile] += 4 * instruction.getNumWords();
    uint32_t patched =
        llvm::count_if(built->addressSites, [&](const AddressSite &site) {
          return row.messages[site.message].address.moves();
        });
    report.maxRowBytes = std::max(report.maxRowBytes, report.rowBytes[tile]);
    report.maxPatchedWords = std::max(report.maxPatchedWords, patched);
    if (row.duration > report.horizon) {
      report.horizon = row.duration;
      report.lastTile = tile;
    }
  }
  return report;
}

PhaseReport tile::getReport(const Schedule &schedule,
                            const ExchangePhase &phase) {
  PhaseReport report = llvm::cantFail(measure(schedule, phase));
  report.lowerBound = getLowerBound(phase);
  return report;
}

static llvm::Error checkSchedulable(const ExchangePhase &phase) {
  if (llvm::Error error = verify(phase))
    return error;
  for (auto [index, transfer] : llvm::enumerate(phase.transfers))
    if (llvm::all_of(transfer.destinations, [&](const Destination &each) {
          return each.tile == transfer.source;
        }))
      return makeError("transfer {0}: tile {1} sends only to itself, which the "
                       "fabric cannot do; use a local copy",
                       index, transfer.source);
  return llvm::Error::success();
}

llvm::Expected<ScheduledPhase>
tile::schedulePhase(const ExchangePhase &phase,
                    const SchedulerOptions &options) {
  if (llvm::Error error = checkSchedulable(phase))
    return error;
  JobList jobs(phase, {});
  std::optional<ScheduledPhase> best;
  for (Policy policy : {Policy{.patience = 32, .lookahead = 32},
                        Policy{.lookahead = 32, .urgency = 0.1F}}) {
    for (bool merge : {true, false}) {
      policy.mergeControls = merge;
      std::optional<Dispatched> result =
          dispatch(jobs, policy, best ? best->report.horizon - 1 : kMaxStart);
      if (!result)
        break;
      llvm::Expected<PhaseReport> report = measure(result->schedule, phase);
      if (report) {
        best = {std::move(result->schedule), std::move(*report)};
        break;
      }
      llvm::consumeError(report.takeError());
    }
  }
  if (!best)
    return makeError("it would take more than {0} cycles", kMaxStart);
  if (best->report.maxRowBytes > options.maxRowBytes.value_or(UINT32_MAX))
    return makeError("a row needs {0} bytes, but the limit is {1}",
                     best->report.maxRowBytes, *options.maxRowBytes);
  best->report.lowerBound = getLowerBound(phase);
  return std::move(*best);
}

llvm::Expected<std::vector<ScheduledPhase>>
tile::schedulePhases(ArrayRef<ExchangePhase> phases,
                     const SchedulerOptions &options) {
  std::vector<ScheduledPhase> results(phases.size());
  std::vector<std::string> failures(phases.size());
  llvm::parallelFor(0, phases.size(), [&](size_t index) {
    failures[index] = llvm::toString(
        schedulePhase(phases[index], options).moveInto(results[index]));
  });
  for (auto [index, failure] : llvm::enumerate(failures))
    if (!failure.empty())
      return makeError("{0}: {1}", describePhase(phases[index], index),
                       failure);
  return results;
}
