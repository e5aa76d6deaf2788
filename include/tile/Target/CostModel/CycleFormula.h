//===- CycleFormula.h - A kernel's cycles, from its trip counts -*- C++ -*-===//
//
// No kernel branches on data: every trip count and guard is a word of the
// call's work table. So the cycles of a call follow exactly from that table.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_COSTMODEL_CYCLEFORMULA_H
#define TILE_TARGET_COSTMODEL_CYCLEFORMULA_H

#include "tile/Support/LLVM.h"

#include <cstdint>
#include <vector>

namespace tile {

/// The words that a call gives its workers: one block of equal length for each
/// of the six, in the order in which they start. The supervisor reads the first
/// block. It holds offsets, trip counts, steps and scalars, but no address.
using WorkTable = std::vector<int32_t>;

/// How often a region of a kernel runs, each time that it is reached.
struct Trips {
  enum class Kind : uint8_t {
    /// `constant` times.
    Constant,
    /// `word + constant` times.
    Count,
    /// Once if `word >= constant`.
    AtLeast,
    /// Once if `word < constant`.
    Below
  };

  Kind kind = Kind::Constant;
  /// A position in a block of the work table.
  int word = 0;
  int constant = 1;

  int64_t evaluate(ArrayRef<int32_t> block) const;

  bool operator==(const Trips &) const = default;
};

/// The cycles of a region, as a tree of the regions in it.
struct CycleFormula {
  Trips trips;
  /// Of one trip, after the last of the regions within.
  int64_t perTrip = 0;
  /// Of the trip around it, since the region before or else since its start.
  int64_t before = 0;
  /// What reaching the region adds if it runs, and if it does not.
  int64_t ifEntered = 0, ifSkipped = 0;
  /// All six workers run the region at once, each with its own block.
  bool isLaunch = false;
  /// Each worker goes on with the block of the launch before, though it may now
  /// start earlier or later than the others.
  bool keepsBlocks = false;
  std::vector<CycleFormula> within;

  /// For a whole kernel: from its first instruction until its caller can issue.
  int64_t evaluate(ArrayRef<int32_t> table) const;
};

} // namespace tile

#endif // TILE_TARGET_COSTMODEL_CYCLEFORMULA_H
