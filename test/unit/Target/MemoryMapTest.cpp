//===- MemoryMapTest.cpp - Tests of a tile's memory map -------------------===//

#include "tile/Target/Supervisor/MemoryMap.h"

#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Supervisor/Runtime.h"

#include "Properties/Generators.h"

#include "llvm/ADT/STLExtras.h"

#include <map>

using namespace tile;
using namespace tile::test;

TEST(MemoryMap, ATileWithoutRowsNeedsNothingPastTheStacks) {
  MemoryMap map({.tables = {240}, .kernels = {1000, 2000}, .program = 400});
  EXPECT_EQ(map.end, kStacksEnd);
  EXPECT_EQ(map.spareBegin, tile::abi::kFramesBegin + 240);
}

TEST(MemoryMap, RowsKeepTheirFetchAheadClearOfBuffers) {
  EXPECT_TRUE(MemoryMap({.rows = 0x4000 - 64}).fitsBelow(0x60000));
  EXPECT_FALSE(MemoryMap({.rows = 0x4000 - 56}).fitsBelow(0x60000));
  EXPECT_FALSE(MemoryMap({.rows = 8}).fitsBelow(0x5FF00));
  EXPECT_FALSE(MemoryMap({.rows = 0x24000}).fitsBelow(0x90000));
}

RC_GTEST_PROP(MemoryMap, KeepsTheRulesForAnySizes, ()) {
  enum Kind { Code, Rows, Data };
  SupportSizes sizes{.framePages = int(pick(0, tile::abi::kMaxFramePages - 1))};
  llvm::append_range(sizes.tables,
                     pickList(200, [] { return 24 * pick(1, 20); }));
  llvm::append_range(sizes.kernels,
                     pickList(30, [] { return 4 * pick(1, 800); }));
  sizes.program = 4 * pick(1, 5000);
  sizes.rows = 4 * pick(1, 8000);
  MemoryMap map(sizes);

  std::vector<std::tuple<int64_t, int64_t, Kind>> parts = {
      {kEntryPoint, supervisor::Runtime::get().getEnd() - kEntryPoint, Code},
      {kHostWindowBegin, map.framesEnd - kHostWindowBegin, Data},
      {map.program, sizes.program, Code},
      {map.rows, sizes.rows, Rows}};
  for (auto [address, bytes] : llvm::zip_equal(map.kernels, sizes.kernels))
    parts.emplace_back(address, bytes, Code);
  for (auto [address, bytes] : llvm::zip_equal(map.tables, sizes.tables))
    parts.emplace_back(address, bytes, Data);
  llvm::sort(parts);

  int64_t end = 0;
  std::map<int, bool> holdsCode;
  for (auto [address, bytes, kind] : parts) {
    RC_ASSERT(address >= end);
    RC_ASSERT(address % 8 == 0);
    end = address + bytes;
    RC_ASSERT(end <= map.spareBegin || address >= kStacksEnd);
    RC_ASSERT(end <= (kind == Data ? map.end : map.executableEnd));
    for (int element : {getElement(address), getElement(end - 1)})
      RC_ASSERT(holdsCode.try_emplace(element, kind == Code).first->second ==
                (kind == Code));
  }
}
