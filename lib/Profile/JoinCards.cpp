//===- JoinCards.cpp - The cards of a pipeline on one time axis -----------===//

#include "JoinCards.h"

#include <map>

using namespace tile;

namespace {
/// Where a card's time and its lists start among those of all.
struct Offsets {
  int64_t cycles = 0;
  uint32_t steps = 0, phases = 0, routines = 0;
};
} // namespace

/// What a tile that a card does not use would have done.
static TileTrace getIdleTrace(const TileTrace &other) {
  TileTrace idle{{}, std::vector<uint32_t>(other.rowDurations.size())};
  idle.activities.resize(other.activities.size());
  int64_t free = 0;
  for (const TraceStep &step : other.steps)
    if (step.kind == TraceStep::Kind::Phase)
      idle.steps.emplace_back(step).arrival = std::exchange(free, step.end);
  return idle;
}

static void appendTile(const TileImage &image, const TileTrace &trace,
                       const Offsets &offsets, TileImage &allImages,
                       TileTrace &allTraces) {
  for (TraceStep step : trace.steps) {
    step.start += offsets.cycles;
    step.end += offsets.cycles;
    if (step.kind == TraceStep::Kind::Phase) {
      step.arrival += offsets.cycles;
      step.subject += offsets.phases;
    } else if (step.kind == TraceStep::Kind::Kernel) {
      step.subject += offsets.routines;
      step.call += allImages.callSteps.size();
    }
    allTraces.steps.push_back(step);
  }
  llvm::append_range(allTraces.rowDurations, trace.rowDurations);
  llvm::append_range(allTraces.activities, trace.activities);
  for (uint32_t step : image.callSteps)
    allImages.callSteps.push_back(offsets.steps + step);
  for (const Segment &segment : image.segments)
    if (segment.routine)
      allImages.segments.emplace_back(segment).routine =
          offsets.routines + *segment.routine;
}

static void appendDebugInfo(const CardCall &call, const Offsets &offsets,
                            DebugInfo &all) {
  const DebugInfo &own = call.package->debug;
  for (const StepInfo &step : own.steps)
    for (int64_t &grid : all.steps.emplace_back(step).grids)
      grid += std::ssize(all.grids);
  for (const PhaseCycles &phase : call.report.phases)
    all.phases.push_back({call.label(phase.name),
                          phase.number < own.phases.size()
                              ? offsets.steps + own.phases[phase.number].step
                              : UINT32_MAX});
  llvm::append_range(all.routines, own.routines);
  llvm::append_range(all.grids, own.grids);
}

CardCall profile::joinCards(ArrayRef<CardCall> calls, Package &joined) {
  std::map<int, std::pair<TileImage, TileTrace>> tiles;
  for (const CardCall &call : calls)
    for (const TileImage &image : call.package->tiles)
      tiles[image.physicalTile].first.physicalTile = image.physicalTile;

  int64_t cycles = 0;
  for (const CardCall &call : calls) {
    DebugInfo &debug = joined.debug;
    Offsets offsets{cycles, uint32_t(debug.steps.size()),
                    uint32_t(debug.phases.size()),
                    uint32_t(debug.routines.size())};
    std::map<int, size_t> places;
    for (auto [place, image] : llvm::enumerate(call.package->tiles))
      places[image.physicalTile] = place;
    TileTrace idle = getIdleTrace(call.trace.front());
    for (auto &[number, all] : tiles)
      if (auto own = places.find(number); own != places.end())
        appendTile(call.package->tiles[own->second], call.trace[own->second],
                   offsets, all.first, all.second);
      else
        appendTile({}, idle, offsets, all.first, all.second);
    appendDebugInfo(call, offsets, debug);
    cycles += call.report.cycles;
  }

  CardCall all{std::nullopt, &joined, addUp(calls)};
  for (auto [number, phase] : llvm::enumerate(all.report.phases))
    phase.number = number;
  for (auto &[image, trace] : llvm::make_second_range(tiles)) {
    joined.tiles.push_back(std::move(image));
    all.trace.push_back(std::move(trace));
  }
  return all;
}
