//===- Timeline.cpp - Adds up a program's cycles --------------------------===//

#include "tile/Placement/ResourceModel.h"

using namespace tile;

/// The supervisor's instructions, as Target/Supervisor.h lays them out. Every
/// tile is charged as if it were active in each phase and had a record.
constexpr int kPhaseEntryInstructions = 6;
constexpr int kRepeatSetupInstructions = 4;
constexpr int kIterationInstructions = 7;
constexpr int kStartAndExitInstructions = 3;

namespace {
/// The clock of each tile.
class Timeline {
public:
  Timeline(const Program &program, ArrayRef<int64_t> horizons)
      : program(program), horizons(horizons), clocks(program.numTiles) {}

  void runSteps(unsigned begin, unsigned end);
  void runRepeat(const Program::Repeat &repeat);
  void runInstructions(int count) {
    for (int64_t &clock : clocks)
      clock += count * kSupervisorInstructionCycles;
  }
  int64_t getLatest() const { return *llvm::max_element(clocks); }

private:
  const Program &program;
  ArrayRef<int64_t> horizons;
  std::vector<int64_t> clocks;
};
} // namespace

void Timeline::runSteps(unsigned begin, unsigned end) {
  for (unsigned number = begin; number < end; ++number) {
    const Program::Step &step = program.steps[number];
    if (step.transfers) {
      runInstructions(kPhaseEntryInstructions);
      llvm::fill(clocks, getLatest() + kPhaseOverheadCycles + horizons[number]);
      continue;
    }
    for (const CallGroup &group : *step.calls) {
      int64_t cycles = group.kernel.getCycles() +
                       kSupervisorInstructionCycles *
                           (group.operands.size() + group.scalars.size() + 1);
      for (TileNumber tile : group.tiles)
        clocks[tile] += cycles;
    }
  }
}

void Timeline::runRepeat(const Program::Repeat &repeat) {
  auto runIteration = [&] {
    runSteps(repeat.begin, repeat.end);
    runInstructions(kIterationInstructions);
  };
  runInstructions(kRepeatSetupInstructions);
  runIteration();
  if (repeat.count == 1)
    return;
  // Every iteration after the first takes as long as the second.
  std::vector<int64_t> before = clocks;
  runIteration();
  for (auto [clock, start] : llvm::zip(clocks, before))
    clock += (clock - start) * (repeat.count - 2);
}

int64_t tile::getCycles(const Program &program, ArrayRef<int64_t> horizons) {
  Timeline timeline(program, horizons);
  timeline.runInstructions(kStartAndExitInstructions);
  unsigned next = 0;
  for (const Program::Repeat &repeat : program.repeats) {
    timeline.runSteps(next, repeat.begin);
    timeline.runRepeat(repeat);
    next = repeat.end;
  }
  timeline.runSteps(next, program.steps.size());
  return timeline.getLatest();
}
