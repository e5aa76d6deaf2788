//===- Call.cpp - A kernel call before buffers have addresses -------------===//

#include "tile/Planner/Call.h"

#include "tile/Target/Machine.h"

using namespace tile::planner;

Cost tile::planner::getCost(const Calls &calls) {
  Cost cost;
  for (const Call &call : calls) {
    // One instruction sets each register, and one more calls.
    int64_t instructions = call.operands.size() + call.scalars.size() + 1;
    int64_t cycles = call.kernel.getCycles();
    cost += {cycles + instructions * kSupervisorInstructionCycles,
             instructions * 4, call.kernel.isUnmeasured() ? cycles : 0};
  }
  return cost;
}
