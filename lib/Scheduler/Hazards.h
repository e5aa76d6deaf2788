//===- Hazards.h - Accesses to SRAM whose order matters ---------*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_HAZARDS_H
#define TILE_LIB_SCHEDULER_HAZARDS_H

#include "tile/Support/LLVM.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/BitVector.h"

namespace tile::scheduler {

/// A read or write of words on one tile.
struct Access {
  uint32_t address = 0;
  uint32_t words = 0;
  /// For the caller to tell accesses apart.
  uint32_t owner = 0;
  bool isWrite = false;
};

/// Finds the pairs of accesses that touch the same word, and of which at least
/// one writes. One finder serves any number of tiles in turn.
class HazardFinder {
public:
  /// Quickly says whether there is any such pair, in whatever order.
  bool hasHazards(ArrayRef<Access> accesses);

  /// Calls `visit(earlier, later)` for enough pairs to imply the order of all.
  /// `accesses` are in the order in which they must take effect.
  static void
  forEachHazard(ArrayRef<Access> accesses,
                function_ref<void(const Access &, const Access &)> visit);

private:
  /// A bit for each word of SRAM, all clear between calls.
  llvm::BitVector written{(kSramEnd - kSramBegin) / 4};
};

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_HAZARDS_H
