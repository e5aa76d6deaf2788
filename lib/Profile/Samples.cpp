//===- Samples.cpp - A call as timed samples on each tile -----------------===//

#include "Samples.h"

#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::profile;

Sampler::Sampler(const Recording &recording, bool fold)
    : recording(recording), fold(fold) {
  for (const StepInfo &step : recording.package.debug.steps)
    operations.push_back(
        step.location.empty() ? step.op : step.op + " at " + step.location);
}

StringRef Sampler::getOperation(std::optional<uint32_t> source) const {
  return source ? StringRef(operations[*source]) : StringRef();
}

void Sampler::addRound(size_t tile, size_t number,
                       std::vector<Sample> &samples) const {
  const Round &round = recording.getRounds()[number];
  auto add = [&](SampleKind kind, int64_t start, int64_t end,
                 std::optional<uint32_t> source, StringRef name) {
    samples.push_back({kind, start, end, getOperation(source), name,
                       getWeight(round),
                       round.phase.value_or(recording.report.phases.size()),
                       round.iteration});
  };
  auto [work, arrival] = recording.getTileRound(tile, number);
  for (const TraceStep &step : work)
    add(SampleKind::Compute, step.start, step.end,
        recording.getSource(tile, step),
        step.kind == TraceStep::Kind::Patch
            ? StringRef(kPatchName)
            : recording.package.debug.routines[step.subject].label);
  if (!round.phase)
    return add(SampleKind::Idle, arrival, round.end, std::nullopt, "");

  if (arrival < round.barrier)
    add(SampleKind::Synchronization, arrival, round.barrier, std::nullopt, "");
  add(SampleKind::Exchange, round.barrier, round.end,
      recording.getSourceOfPhase(*round.phase),
      recording.report.phases[*round.phase].name);
  samples.back().rowCycles = recording.trace[tile].rowDurations[*round.phase];
  if (round.iteration == 0)
    samples.back().activities = recording.trace[tile].activities[*round.phase];
}

std::vector<Sample> Sampler::getSamples(size_t tile) const {
  std::vector<Sample> samples = {{.kind = SampleKind::Synchronization}};
  for (auto [number, round] : llvm::enumerate(recording.getRounds()))
    if (getWeight(round) > 0)
      addRound(tile, number, samples);
  return samples;
}

Facts Sampler::getFacts() const {
  const Report &report = recording.report;
  Facts facts = {{"target", "ipu21-sim"},
                 {"memory_bytes", llvm::itostr(report.memoryBytes)},
                 {"code_bytes", llvm::itostr(report.codeBytes)},
                 {"exchange_bytes", llvm::itostr(report.exchangeBytes)},
                 {"parameter_bytes", llvm::itostr(report.parameterBytes)}};
  for (auto [number, grid] : llvm::enumerate(recording.package.debug.grids))
    facts.emplace_back("grid " + llvm::utostr(number), grid);
  return facts;
}
