//===- Call.cpp - A kernel call before buffers have addresses -------------===//

#include "tile/Planner/Call.h"

#include "llvm/ADT/DenseSet.h"

using namespace tile;
using namespace tile::planner;

/// From a `call` to the first instruction that it reaches.
static constexpr int64_t kCallCycles = 6;

Cost tile::planner::getCost(const Calls &calls) {
  Cost cost;
  // A tile stores equal tables once.
  llvm::SmallDenseSet<ArrayRef<int32_t>, 8> tables;
  for (const Call &call : calls) {
    // One instruction for the table's address, and one for each operand's.
    int64_t arguments = 1 + call.operands.size();
    cost += {arguments + kCallCycles + call.kernel->cycles.evaluate(call.work),
             4 * (arguments + 1)};
    if (tables.insert(call.work).second)
      cost.codeBytes += 4 * call.work.size();
  }
  return cost;
}
