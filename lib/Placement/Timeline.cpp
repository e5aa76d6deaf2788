//===- Timeline.cpp - Adds up a program's cycles --------------------------===//

#include "tile/Placement/ResourceModel.h"

#include "SupervisorCosts.h"

using namespace tile;

namespace {
/// The clock of each tile.
class Timeline {
public:
  Timeline(const Program &program, ArrayRef<PhaseSummary> summaries)
      : program(program), summaries(summaries), clocks(program.numTiles) {}

  void runSteps(unsigned begin, unsigned end);
  void runRepeat(const Program::Repeat &repeat);
  void advanceAll(int64_t cycles) {
    for (int64_t &clock : clocks)
      clock += cycles;
  }
  int64_t getLatest() const { return *llvm::max_element(clocks); }

private:
  void runPhase(const Program::Step &step, const PhaseSummary &summary);
  void runCalls(const Program::Step &step);

  const Program &program;
  ArrayRef<PhaseSummary> summaries;
  std::vector<int64_t> clocks;
};
} // namespace

void Timeline::runPhase(const Program::Step &step,
                        const PhaseSummary &summary) {
  for (auto [clock, cost] :
       llvm::zip(clocks, getArrivalCosts(program, step, summary)))
    clock += cost.cycles;
  llvm::fill(clocks, getLatest() + kPhaseOverheadCycles + summary.horizon);
}

void Timeline::runCalls(const Program::Step &step) {
  for (const CallGroup &group : *step.calls) {
    int64_t cycles = getCallCost(program, step, group).cycles +
                     program.getKernel(step, group).cycles.evaluate(group.work);
    for (TileNumber tile : group.tiles)
      clocks[tile] += cycles;
  }
}

void Timeline::runSteps(unsigned begin, unsigned end) {
  for (unsigned number = begin; number < end; ++number) {
    const Program::Step &step = program.steps[number];
    if (step.transfers)
      runPhase(step, summaries[number]);
    else
      runCalls(step);
  }
}

void Timeline::runRepeat(const Program::Repeat &repeat) {
  auto runIteration = [&] {
    runSteps(repeat.begin, repeat.end);
    advanceAll(supervisor::getEndRepeatCost().cycles);
  };
  advanceAll(supervisor::getBeginRepeatCost().cycles);
  if (repeat.condition) {
    // Two tests, and the branches back to the second and out of it.
    int64_t test = supervisor::getTestCost().cycles;
    advanceAll(test);
    runIteration();
    return advanceAll(test + 2 * supervisor::kTakenBranchCycles);
  }
  runIteration();
  if (repeat.count == 1)
    return;
  // Every iteration after the first takes as long as the second.
  std::vector<int64_t> before = clocks;
  advanceAll(supervisor::kTakenBranchCycles);
  runIteration();
  for (auto [clock, start] : llvm::zip(clocks, before))
    clock += (clock - start) * (repeat.count - 2);
}

int64_t tile::getCycles(const Program &program,
                        ArrayRef<PhaseSummary> summaries) {
  Timeline timeline(program, summaries);
  unsigned next = 0;
  for (const Program::Repeat &repeat : program.repeats) {
    timeline.runSteps(next, repeat.begin);
    timeline.runRepeat(repeat);
    next = repeat.end;
  }
  timeline.runSteps(next, program.steps.size());
  return timeline.getLatest() + supervisor::getStopCost().cycles;
}
