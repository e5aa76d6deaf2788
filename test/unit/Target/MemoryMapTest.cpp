//===- MemoryMapTest.cpp - Tests of a tile's memory map -------------------===//

#include "tile/Target/Supervisor/MemoryMap.h"

#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Supervisor/Runtime.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>
#include <map>
#include <random>

using namespace tile;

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

TEST(MemoryMap, RandomSizesKeepTheRules) {
  enum Kind { Code, Rows, Data };
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    SupportSizes sizes{.framePages = int(random() % tile::abi::kMaxFramePages)};
    sizes.tables.resize(random() % 200);
    for (uint32_t &bytes : sizes.tables)
      bytes = 24 * (1 + random() % 20);
    sizes.kernels.resize(random() % 30);
    for (uint32_t &bytes : sizes.kernels)
      bytes = 4 * (1 + random() % 800);
    sizes.program = 4 * (1 + random() % 5000);
    sizes.rows = 4 * (1 + random() % 8000);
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
      EXPECT_GE(address, end);
      EXPECT_EQ(address % 8, 0);
      end = address + bytes;
      EXPECT_TRUE(end <= map.spareBegin || address >= kStacksEnd);
      EXPECT_LE(end, kind == Data ? map.end : map.executableEnd);
      for (int element : {getElement(address), getElement(end - 1)})
        EXPECT_EQ(holdsCode.try_emplace(element, kind == Code).first->second,
                  kind == Code);
    }
  }
}
