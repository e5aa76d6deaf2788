//===- Call.cpp - A kernel call before buffers have addresses -------------===//

#include "tile/Planner/Call.h"

#include "tile/Target/Supervisor/ProgramBuilder.h"

#include "llvm/ADT/DenseSet.h"

using namespace tile;
using namespace tile::planner;

Cost tile::planner::getCost(const Calls &calls) {
  Cost cost;
  // A tile stores equal tables once.
  llvm::SmallDenseSet<ArrayRef<int32_t>, 8> tables;
  for (const Call &call : calls) {
    supervisor::Cost site =
        supervisor::getCallCost(call.operands.size(), /*operandsInRecord=*/0);
    cost += {site.cycles + call.kernel->cycles.evaluate(call.work), site.bytes};
    if (tables.insert(call.work).second)
      cost.codeBytes += 4 * call.work.size();
  }
  return cost;
}
