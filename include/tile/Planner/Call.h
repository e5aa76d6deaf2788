//===- Call.h - A kernel call before buffers have addresses -----*- C++ -*-===//

#ifndef TILE_PLANNER_CALL_H
#define TILE_PLANNER_CALL_H

#include "tile/Planner/Nest.h"
#include "tile/Target/CostModel/CompiledKernel.h"

#include <vector>

namespace tile::planner {

struct Call {
  /// The span of a buffer within which the kernel reads or writes.
  struct Operand {
    /// The lowest byte touched, rounded down as the kernel's alignment needs.
    Place place;
    int64_t bytes = 0;
  };

  /// Owned by the KernelLibrary.
  const CompiledKernel *kernel = nullptr;
  /// In the kernel's order: outputs come first.
  SmallVector<Operand, 4> operands;
  WorkTable work;
};

using Calls = std::vector<Call>;

/// What some work takes on the tile that has most of it.
struct Cost {
  int64_t cycles = 0;
  /// Exchange rows, supervisor code and work tables.
  int64_t codeBytes = 0;

  Cost &operator+=(const Cost &other) {
    cycles += other.cycles;
    codeBytes += other.codeBytes;
    return *this;
  }

  /// What routes are compared by.
  double weigh(double codeWeight) const {
    return cycles + codeWeight * codeBytes;
  }
};

/// The price of `calls`, with the supervisor instructions that make them.
Cost getCost(const Calls &calls);

} // namespace tile::planner

#endif // TILE_PLANNER_CALL_H
