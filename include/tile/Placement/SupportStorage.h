//===- SupportStorage.h - The room for code and rows ------------*- C++ -*-===//
//
// Each tile has a MemoryMap of its own. Placement keeps buffers out of all of
// them up to one address, Program::supportEnd, a multiple of 16 KiB. Tiles are
// numbered before the mapping.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PLACEMENT_SUPPORTSTORAGE_H
#define TILE_PLACEMENT_SUPPORTSTORAGE_H

#include "tile/Placement/Program.h"
#include "tile/Target/Supervisor/MemoryMap.h"

#include "llvm/Support/MathExtras.h"

namespace tile {

/// The sizes of each tile's frames, work tables, kernels and calls.
std::vector<SupportSizes> getSupportOfCalls(const Program &program);

/// The sizes of each tile's support, if rows are stored whole. `summaries` is
/// indexed by step. If it is empty, rows are left out.
std::vector<SupportSizes> getSupportSizes(const Program &program,
                                          ArrayRef<PhaseSummary> summaries);

/// The sizes of each tile's support under any schedule, at the least.
std::vector<SupportSizes> getLeastSupportSizes(const Program &program);

/// Guesses the bytes of each tile's rows from the transfers alone.
void estimateRows(const Program &program, MutableArrayRef<SupportSizes> sizes);

/// What the tiles that need the most support need.
struct SupportNeed {
  SupportNeed() = default;
  explicit SupportNeed(ArrayRef<SupportSizes> sizes);
  void add(int tile, const MemoryMap &map);

  bool isExecutable() const { return executableEnd <= kInterleavedBegin; }
  /// `end`, less what is of no use to rows since it is not executable.
  int64_t getUsefulEnd() const {
    int64_t excess = std::max<int64_t>(executableEnd - kInterleavedBegin, 0);
    return end - llvm::alignTo(excess, kExecutableElementBytes);
  }

  /// The least Program::supportEnd. It may lie beyond SRAM.
  int64_t end = kStacksEnd;
  /// Where code and rows end at the latest, and on which tile.
  int64_t executableEnd = 0;
  int tile = 0;
};

/// Where the first buffer after the support of `tile` lies, or kLoadableEnd.
uint32_t getBuffersBegin(const Program &program, int tile);

} // namespace tile

#endif // TILE_PLACEMENT_SUPPORTSTORAGE_H
