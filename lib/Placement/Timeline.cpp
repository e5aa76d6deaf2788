//===- Timeline.cpp - Adds up a program's cycles --------------------------===//

#include "tile/Placement/ResourceModel.h"

#include "SupervisorCosts.h"

#include <cmath>

using namespace tile;

namespace {
/// The clock of each tile.
class Timeline {
public:
  Timeline(const Program &program, ArrayRef<PhaseSummary> summaries)
      : program(program), summaries(summaries), clocks(program.numTiles) {}

  /// Runs steps that are in `depth` repeats, and the repeats among them.
  void runBlock(unsigned begin, unsigned end, int depth);
  void advanceAll(int64_t cycles) {
    for (int64_t &clock : clocks)
      clock += cycles;
  }
  int64_t getLatest() const { return *llvm::max_element(clocks); }

private:
  void runSteps(unsigned begin, unsigned end);
  void runRepeat(const Program::Repeat &repeat);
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
    runBlock(repeat.begin, repeat.end, repeat.depth + 1);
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

void Timeline::runBlock(unsigned begin, unsigned end, int depth) {
  for (const Program::Repeat &repeat : program.repeats) {
    if (repeat.depth != depth || repeat.begin < begin || repeat.end > end)
      continue;
    runSteps(std::exchange(begin, repeat.end), repeat.begin);
    if (depth > 0)
      advanceAll(supervisor::getSaveLoopCost().cycles);
    runRepeat(repeat);
    if (depth > 0)
      advanceAll(supervisor::getRestoreLoopCost().cycles);
  }
  runSteps(begin, end);
}

int64_t tile::getCycles(const Program &program,
                        ArrayRef<PhaseSummary> summaries, unsigned entry) {
  Timeline timeline(program, summaries);
  if (program.cases.empty())
    timeline.runBlock(0, program.steps.size(), /*depth=*/0);
  for (const Program::Case &branch : program.cases) {
    timeline.advanceAll(supervisor::getCaseCost().cycles);
    if (branch.entry == entry)
      timeline.runBlock(branch.begin, branch.end, /*depth=*/0);
    else
      timeline.advanceAll(supervisor::kTakenBranchCycles);
  }
  return timeline.getLatest() + supervisor::getStopCost().cycles;
}

int64_t tile::getMeanCycles(const Program &program,
                            ArrayRef<PhaseSummary> summaries) {
  if (program.cases.empty())
    return getCycles(program, summaries);
  double logarithms = 0;
  for (const Program::Case &branch : program.cases)
    logarithms += std::log(getCycles(program, summaries, branch.entry));
  return std::llround(std::exp(logarithms / program.cases.size()));
}
