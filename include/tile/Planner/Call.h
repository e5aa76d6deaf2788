//===- Call.h - A kernel call before buffers have addresses -----*- C++ -*-===//

#ifndef TILE_PLANNER_CALL_H
#define TILE_PLANNER_CALL_H

#include "tile/Target/Kernel.h"

#include <vector>

namespace tile::planner {

/// A byte offset into one of the buffers of the step at hand.
struct Place {
  int buffer;
  int64_t offset = 0;
};

struct Call {
  Kernel kernel;
  /// In the kernel's order: the output comes first.
  SmallVector<Place, 4> operands;
  SmallVector<uint32_t, 2> scalars = {};
};

using Calls = std::vector<Call>;

/// What some work takes on the tile that has most of it.
struct Cost {
  int64_t cycles = 0;
  /// Exchange rows and supervisor code.
  int64_t codeBytes = 0;
  /// The part of the cycles whose price is a guess.
  int64_t guessedCycles = 0;

  Cost &operator+=(const Cost &other) {
    cycles += other.cycles;
    codeBytes += other.codeBytes;
    guessedCycles += other.guessedCycles;
    return *this;
  }

  /// What routes are compared by. Guessed cycles count three times, since
  /// nobody has seen a card keep to them.
  double weigh(double codeWeight) const {
    return cycles + 2 * guessedCycles + codeWeight * codeBytes;
  }
};

/// The price of `calls`, with the supervisor instructions that make them.
Cost getCost(const Calls &calls);

} // namespace tile::planner

#endif // TILE_PLANNER_CALL_H
