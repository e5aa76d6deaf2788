//===- MemoryMap.cpp - Where a tile keeps its support ---------------------===//

#include "tile/Target/Supervisor/MemoryMap.h"

#include "tile/Target/ISA/InstructionSet.h"
#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Machine/Instruction.h"
#include "tile/Target/Supervisor/Runtime.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using llvm::AddressRange;
using llvm::AddressRanges;

/// A count and a record.
constexpr uint32_t kSavedLoopBytes = 8;

SmallVector<AddressRange> tile::getGaps(AddressRange whole,
                                        const AddressRanges &taken) {
  SmallVector<AddressRange> gaps;
  uint64_t begin = whole.start();
  for (AddressRange range : taken) {
    if (uint64_t end = std::min(range.start(), whole.end()); begin < end)
      gaps.emplace_back(begin, end);
    begin = std::max(begin, range.end());
  }
  if (begin < whole.end())
    gaps.emplace_back(begin, whole.end());
  return gaps;
}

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
  hostProgram = code.allocate(sizes.hostProgram);

  rows = llvm::alignTo(code.overflow, kExecutableElementBytes);
  executableEnd = sizes.rows ? rows + sizes.rows + kFetchAheadBytes : rows;

  // A worker may not load from the element that it runs from, and none runs
  // from these two places.
  framesEnd = abi::kFramesBegin + sizes.framePages * abi::kFramePageBytes +
              sizes.outerLoops * kSavedLoopBytes;
  Allocator data{framesEnd, kStacksEnd,
                 int64_t(llvm::alignTo(rows + sizes.rows, kRowAlignment))};
  for (uint32_t bytes : sizes.tables)
    tables.push_back(data.allocate(bytes));
  spareBegin = data.preferred;
  hostTables = data.overflow;
  end = std::max(executableEnd, hostTables + sizes.hostTables);
}

uint32_t MemoryMap::getSavedLoop(int depth) const {
  return framesEnd - (depth + 1) * kSavedLoopBytes;
}

bool MemoryMap::fitsBelow(uint32_t buffersBegin) const {
  return end <= buffersBegin &&
         executableEnd <= std::min(getElementBegin(getElement(buffersBegin)),
                                   kInterleavedBegin);
}

/// The whole elements that `range` reaches into.
static AddressRange getElements(AddressRange range) {
  return {getElementBegin(getElement(range.start())),
          getElementBegin(getElement(range.end() - 1) + 1)};
}

bool MemoryMap::moveBetween(const AddressRanges &buffers,
                            const SupportSizes &sizes) {
  AddressRanges noTables = buffers;
  noTables.insert({kRuntimeStateBegin, framesEnd});
  noTables.insert({kSramBegin, kHostWindowEnd});
  AddressRanges noCode;
  noCode.insert({kSramBegin, supervisor::Runtime::get().getEnd()});
  noCode.insert({kHostWindowBegin, kStacksEnd});
  noCode.insert({kInterleavedBegin, kSramEnd});
  for (AddressRange buffer : buffers)
    noCode.insert(getElements(buffer));

  bool fits = true;
  auto allocate = [&](AddressRanges &taken, int64_t bytes) -> AddressRange {
    bytes = llvm::alignTo(bytes, ipu::kBundleBytes);
    for (AddressRange gap : getGaps({kSramBegin, kLoadableEnd}, taken))
      if (uint64_t begin = llvm::alignTo(gap.start(), ipu::kBundleBytes);
          begin + bytes <= gap.end()) {
        taken.insert({begin, begin + bytes});
        return {begin, begin + bytes};
      }
    fits = false;
    return {kSramBegin, kEntryPoint};
  };

  // The longest pieces go first.
  MemoryMap moved = *this;
  if (sizes.rows != 0) {
    moved.rows = allocate(noCode, llvm::alignTo(sizes.rows + kFetchAheadBytes,
                                                kExecutableElementBytes))
                     .start();
    noTables.insert(AddressRange(moved.rows, moved.rows + sizes.rows));
  }
  AddressRange code = allocate(noCode, sizes.program);
  moved.program = code.start();
  noTables.insert(code);
  code = allocate(noCode, sizes.hostProgram);
  moved.hostProgram = code.start();
  noTables.insert(code);
  for (auto [address, bytes] : llvm::zip_equal(moved.kernels, sizes.kernels)) {
    code = allocate(noCode, bytes);
    address = code.start();
    noTables.insert(getElements(code));
  }
  for (auto [address, bytes] : llvm::zip_equal(moved.tables, sizes.tables))
    address = allocate(noTables, bytes).start();
  moved.hostTables = allocate(noTables, sizes.hostTables).start();
  moved.spareBegin = kStacksEnd;
  moved.executableEnd = kInterleavedBegin;
  moved.end = kLoadableEnd;
  if (fits)
    *this = std::move(moved);
  return fits;
}
