//===- Recording.cpp - A traced call, cut into rounds ---------------------===//

#include "Recording.h"

#include <map>

using namespace tile;
using namespace tile::profile;

Recording::Recording(const Package &package, const Report &report,
                     const Trace &trace)
    : package(package), report(report), trace(trace), phaseSteps(trace.size()) {
  assert(!trace.empty() && trace.size() == package.tiles.size());
  for (auto [tile, places] : llvm::zip_equal(trace, phaseSteps))
    for (auto [place, step] : llvm::enumerate(tile.steps))
      if (step.kind == TraceStep::Kind::Phase)
        places.push_back(place);
  findRounds();
  foldRounds();
}

void Recording::findRounds() {
  std::vector<uint32_t> iterations(report.phases.size());
  int64_t start = 0;
  for (uint32_t place : phaseSteps.front()) {
    const TraceStep &step = trace.front().steps[place];
    rounds.push_back({step.subject, start, step.start, step.end,
                      iterations[step.subject]++});
    start = step.end;
  }
  rounds.push_back({std::nullopt, start, report.cycles, report.cycles});
}

// Between the same two phases, every tile runs the same code.
void Recording::foldRounds() {
  using Key =
      std::tuple<std::optional<uint32_t>, std::optional<uint32_t>, int64_t>;
  std::map<Key, Round *> first;
  std::optional<uint32_t> previous;
  for (Round &round : rounds) {
    Key key(previous, round.phase, round.end - round.start);
    ++first.try_emplace(key, &round).first->second->weight;
    previous = round.phase;
  }
}

TileRound Recording::getTileRound(size_t tile, size_t round) const {
  ArrayRef<TraceStep> steps = trace[tile].steps;
  ArrayRef<uint32_t> places = phaseSteps[tile];
  size_t begin = round == 0 ? 0 : places[round - 1] + 1;
  if (round < places.size())
    return {steps.slice(begin, places[round] - begin),
            steps[places[round]].arrival};
  steps = steps.drop_front(begin);
  return {steps, steps.empty() ? rounds[round].start : steps.back().end};
}

std::optional<uint32_t> Recording::checkSource(uint32_t step) const {
  if (step < package.debug.steps.size())
    return step;
  return std::nullopt;
}

std::optional<uint32_t> Recording::getSource(size_t tile,
                                             const TraceStep &step) const {
  ArrayRef<uint32_t> sources = package.tiles[tile].callSteps;
  if (step.kind == TraceStep::Kind::Kernel && step.call < sources.size())
    return checkSource(sources[step.call]);
  return std::nullopt;
}

std::optional<uint32_t> Recording::getSourceOfPhase(uint32_t phase) const {
  uint32_t number = report.phases[phase].number;
  if (number < package.debug.phases.size())
    return checkSource(package.debug.phases[number].step);
  return std::nullopt;
}

int64_t Recording::countSteps() const {
  int64_t count = 0;
  for (const TileTrace &tile : trace)
    count += tile.steps.size();
  return count;
}
