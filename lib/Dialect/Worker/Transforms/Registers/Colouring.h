//===- Colouring.h - Fits groups of values into a register file -*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_COLOURING_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_COLOURING_H

#include "tile/Support/LLVM.h"

#include "llvm/ADT/BitVector.h"

#include <vector>

namespace tile::worker {

/// A need for one, two or four aligned registers.
struct Demand {
  /// For each register, the times at which it holds a value.
  SmallVector<llvm::BitVector, 1> occupied;
  /// The first register that it must have, or else should have; -1 for any.
  int number = -1;
  bool isPinned = false;

  int getWidth() const { return occupied.size(); }
};

struct Colouring {
  /// The first register of each demand, or -1 for those that found none.
  std::vector<int> numbers;

  bool isComplete() const { return !llvm::is_contained(numbers, -1); }
};

/// Searches for a short while, and then serves as many as it can.
Colouring colour(ArrayRef<Demand> demands, int numRegisters);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_COLOURING_H
