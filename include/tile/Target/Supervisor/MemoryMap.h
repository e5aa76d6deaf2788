//===- MemoryMap.h - Where a tile keeps its support -------------*- C++ -*-===//
//
// Support is all that a tile stores besides buffers:
//
//   the first element     the run-time routines; kernels and the two programs
//   the host window       nothing
//   the stacks' element   the runtime's state with the host program's tables,
//                         spill slots and work tables
//   the next elements     the kernels and the programs that found no room
//   elements after those  rows, and then the tables that found no room
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_SUPERVISOR_MEMORYMAP_H
#define TILE_TARGET_SUPERVISOR_MEMORYMAP_H

#include "tile/Support/LLVM.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/AddressRanges.h"
#include "llvm/ADT/SmallVector.h"

namespace tile {

/// Holds 1 once the program has ended.
constexpr uint32_t kCompletionWord = kRuntimeStateBegin;
/// Kernels keep no stack, so the host program's tables have the stacks' room.
constexpr uint32_t kHostTablesBegin = kRuntimeStateBegin + 8;
/// The end of the element of the runtime's state, which may hold no code.
constexpr uint32_t kStacksEnd = kRuntimeStateBegin + kExecutableElementBytes;

/// The parts of `whole` that are not `taken`, in order.
SmallVector<llvm::AddressRange> getGaps(llvm::AddressRange whole,
                                        const llvm::AddressRanges &taken);

/// The bytes of all that one tile stores besides buffers.
struct SupportSizes {
  int framePages = 0;
  /// The most repeats that are around another.
  int outerLoops = 0;
  /// Each distinct one, in the order of first use.
  SmallVector<uint32_t> tables, kernels;
  int64_t program = 0;
  /// With their patch tables.
  int64_t rows = 0;
  /// With its rows; and those of its tables that the runtime's state lacks room
  /// for.
  int64_t hostProgram = 0, hostTables = 0;
};

/// The addresses of the same. They may lie beyond SRAM.
struct MemoryMap {
  explicit MemoryMap(const SupportSizes &sizes);

  /// Whether all of it suits a tile whose buffers start at `buffersBegin`.
  bool fitsBelow(uint32_t buffersBegin) const;
  /// For buffers that were placed without regard to the support: moves each
  /// piece to the first gap that it may lie in, if they all find one.
  bool moveBetween(const llvm::AddressRanges &buffers,
                   const SupportSizes &sizes);

  /// Where the repeat in `depth` others waits while one inside it runs.
  uint32_t getSavedLoop(int depth) const;

  uint32_t framesEnd = 0;
  /// From here to kStacksEnd nothing is stored.
  uint32_t spareBegin = 0;
  SmallVector<int64_t> tables, kernels;
  int64_t program = 0, rows = 0, hostProgram = 0, hostTables = 0;
  /// Of what instructions are fetched from, and of everything.
  int64_t executableEnd = 0, end = 0;
};

} // namespace tile

#endif // TILE_TARGET_SUPERVISOR_MEMORYMAP_H
