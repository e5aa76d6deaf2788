//===- Ledger.cpp - Adds up where the cycles go ---------------------------===//

#include "Ledger.h"

using namespace tile;
using namespace tile::sim;

Ledger::Ledger(const Package &package, Device &device)
    : package(package), device(device) {
  for (const RoutineInfo &routine : package.debug.routines)
    talliesByRoutine.push_back(&tallies[routine.label]);
}

std::string Ledger::getPhaseName(uint32_t number) const {
  if (number < package.debug.phases.size())
    return package.debug.phases[number].name;
  return "phase" + std::to_string(number);
}

void Ledger::addStretch() {
  ArrayRef<ProgramRunner> runners = device.getRunners();
  const Stretch *slowest = &runners.front().getStretch();
  int64_t unmeasured = 0, hostCycles = 0;
  for (auto [index, runner] : llvm::enumerate(runners)) {
    const Stretch &stretch = runner.getStretch();
    if (stretch.cycles > slowest->cycles)
      slowest = &stretch;
    unmeasured = std::max(unmeasured, stretch.unmeasuredCycles);
    hostCycles = std::max(hostCycles, stretch.hostCycles);
    report.saturatedValues += stretch.saturatedValues;
    for (const KernelCall &call : stretch.calls) {
      KernelCycles &tally = *talliesByRoutine[call.kernel];
      ++tally.calls;
      if (call.cycles <= tally.longest)
        continue;
      tally.longest = call.cycles;
      tally.longestTile = index;
      tally.longestOrdinal = call.ordinal;
    }
  }
  work = slowest->cycles;
  report.supervisorCycles += work - slowest->patchCycles;
  for (const KernelCall &call : slowest->calls) {
    talliesByRoutine[call.kernel]->cycles += call.cycles;
    report.supervisorCycles -= call.cycles;
  }
  report.patchCycles += slowest->patchCycles;
  report.unmeasuredCycles += unmeasured;
  report.cycles += work;
  // Start-up comes before the first batch, and belongs to no call.
  if (report.hostSteps > 0)
    report.hostCycles += hostCycles;
}

/// `place` is the phase's index in the report.
void Ledger::tracePhase(uint32_t place, const Phase &phase,
                        Trace &trace) const {
  int64_t start = report.cycles;
  forEach(trace.size(), [&](size_t index) {
    TileTrace &own = trace[index];
    int64_t arrival =
        start - work + device.getRunners()[index].getStretch().cycles;
    own.steps.push_back({TraceStep::Kind::Phase, place, 0, start,
                         start + phase.getHorizon() + kPhaseOverheadCycles,
                         arrival});
    if (place == own.activities.size()) {
      int tile = package.tiles[index].physicalTile;
      own.rowDurations.push_back(phase.getRow(tile).duration);
      own.activities.push_back(phase.getActivities(tile));
    }
  });
}

Error Ledger::addPhase(uint32_t number, const Phase &phase, Trace *trace) {
  auto [place, isNew] = places.try_emplace(number, report.phases.size());
  if (isNew)
    report.phases.push_back({.name = getPhaseName(number),
                             .horizon = phase.getHorizon(),
                             .busiest = phase.getBusiest(),
                             .number = number});
  if (trace)
    tracePhase(place->second, phase, *trace);
  PhaseCycles &figures = report.phases[place->second];
  if (figures.horizon != phase.getHorizon())
    return makeError("[entry] the horizon changes between executions");
  ++figures.executions;
  figures.workBefore += work;
  report.exchangeCycles += figures.horizon;
  report.phaseOverheadCycles += kPhaseOverheadCycles;
  report.cycles += figures.horizon + kPhaseOverheadCycles;
  return Error::success();
}

void Ledger::addHostPhase(int64_t bytes) {
  report.hostSteps += 2;
  report.hostBytes += bytes;
}

void Ledger::addRelay(const Phase &phase) {
  report.hostCycles += phase.getHorizon() + kPhaseOverheadCycles;
}

Report Ledger::getReport() const {
  Report all = report;
  for (const auto &[label, tally] : tallies)
    if (tally.calls > 0)
      all.kernels.emplace_back(tally).name = label;

  for (auto [loaded, runner] :
       llvm::zip(device.getTiles(), device.getRunners())) {
    int64_t bytes = 0, codeBytes = 0;
    for (const Segment *segment : loaded.segments) {
      bytes += segment->size;
      if (llvm::is_contained(
              {SegmentKind::Program, SegmentKind::Routine, SegmentKind::Host},
              segment->kind))
        codeBytes += segment->size;
    }
    all.memoryBytes = std::max(all.memoryBytes, bytes);
    all.codeBytes = std::max(all.codeBytes, codeBytes);
    all.exchangeBytes = std::max(all.exchangeBytes, getTotalSize(loaded.rows));
    all.parameterBytes += getTotalSize(loaded.permissions.readable) -
                          getTotalSize(loaded.permissions.writable);
    runner.addPatchedWords(all);
    all.assumesTrips |= runner.hasAssumedTrips();
  }
  return all;
}
