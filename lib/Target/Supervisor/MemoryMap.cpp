//===- MemoryMap.cpp - Where a tile keeps its support ---------------------===//

#include "tile/Target/Supervisor/MemoryMap.h"

#include "tile/Target/CallingConvention.h"
#include "tile/Target/ISA/InstructionSet.h"
#include "tile/Target/Instruction.h"
#include "tile/Target/Supervisor/Runtime.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;

namespace {
/// Gives out a preferred range of memory, and where that has no room left, the
/// memory from `overflow` on.
struct Allocator {
  int64_t allocate(int64_t bytes) {
    bytes = llvm::alignTo(bytes, ipu::kBundleBytes);
    int64_t &next = preferred + bytes <= preferredEnd ? preferred : overflow;
    return std::exchange(next, next + bytes);
  }

  int64_t preferred, preferredEnd, overflow;
};
} // namespace

MemoryMap::MemoryMap(const SupportSizes &sizes) {
  int64_t runtimeEnd =
      llvm::alignTo(supervisor::Runtime::get().getEnd(), ipu::kBundleBytes);
  Allocator code{runtimeEnd, kHostWindowBegin, kStacksEnd};
  for (uint32_t bytes : sizes.kernels)
    kernels.push_back(code.allocate(bytes));
  program = code.allocate(sizes.program);

  rows = llvm::alignTo(code.overflow, kExecutableElementBytes);
  executableEnd = sizes.rows ? rows + sizes.rows + kFetchAheadBytes : rows;

  // A worker may not load from the element that it runs from, and none runs
  // from these two places.
  framesEnd = abi::kFramesBegin + sizes.framePages * abi::kFramePageBytes;
  Allocator data{framesEnd, kStacksEnd,
                 int64_t(llvm::alignTo(rows + sizes.rows, kRowAlignment))};
  for (uint32_t bytes : sizes.tables)
    tables.push_back(data.allocate(bytes));
  spareBegin = data.preferred;
  end = std::max(executableEnd, data.overflow);
}

bool MemoryMap::fitsBelow(uint32_t buffersBegin) const {
  return end <= buffersBegin &&
         executableEnd <= std::min(getElementBegin(getElement(buffersBegin)),
                                   kInterleavedBegin);
}
