//===- SupervisorCosts.cpp - What steps ask of supervisors ----------------===//

#include "SupervisorCosts.h"

using namespace tile;
using supervisor::Cost;

static bool isInRecord(const Program &program, const Program::Step &step,
                       unsigned buffer) {
  return program.buffers[step.buffers[buffer]].members != 0;
}

Cost tile::getCallCost(const Program &program, const Program::Step &step,
                       const CallGroup &group) {
  return supervisor::getCallCost(
      group.operands.size(),
      llvm::count_if(group.operands, [&](CallOperand operand) {
        return isInRecord(program, step, operand.buffer);
      }));
}

std::vector<Cost> tile::getArrivalCosts(const Program &program,
                                        const Program::Step &step,
                                        const PhaseSummary &summary) {
  std::vector<Cost> costs(program.numTiles,
                          supervisor::getEntryCost(/*hasMovingBase=*/false));
  Cost moving = supervisor::getEntryCost(/*hasMovingBase=*/true);
  if (step.executions > 1)
    for (const TransferTable::Entry &entry : *step.transfers)
      if (program.buffers[step.buffers[entry.source.buffer]].members > 1)
        costs[entry.source.tile] = moving;
  Cost idle = supervisor::getSitOutCost();
  for (auto [cost, tile] : llvm::zip(costs, program.mapping)) {
    if (summary.rows && summary.rows->lookup(tile).bytes == 0)
      cost = idle;
    if (summary.patches)
      cost = cost +
             supervisor::getPatchCost(summary.patches->lookup(tile).bytes / 4);
  }
  return costs;
}
