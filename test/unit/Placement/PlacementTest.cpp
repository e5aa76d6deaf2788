//===- PlacementTest.cpp - Tests of placement -----------------------------===//

#include "tile/Placement/Placement.h"

#include "TestProgram.h"
#include "tile/Placement/LiveBytes.h"
#include "tile/Target/Machine/CallingConvention.h"
#include "tile/Target/Supervisor/MemoryMap.h"

#include <gtest/gtest.h>

using namespace tile;

constexpr uint32_t kSupportEnd = 0x70000;

static Program::Buffer getParameter(int members) {
  return {.liveAtStart = true, .liveAtEnd = true, .members = members};
}

TEST(Placement, FillsMemoryToTheLastByte) {
  TestProgram program(1);
  program.addBuffer({10800}, getParameter(27));
  uint32_t rest = kLoadableEnd - kSupportEnd - 27 * 10800;
  // Largest first would leave no room for the third beside the second.
  SmallVector<unsigned> chain;
  for (uint32_t bytes : {rest - 40000, 40000U, 50000U, rest - 50000})
    chain.push_back(program.addBuffer({bytes}));
  unsigned window = program.addBuffer({kHostWindowEnd - kHostWindowBegin});
  unsigned spare = program.addBuffer({kStacksEnd - tile::abi::kFramesBegin});
  for (auto [from, to] : llvm::zip(chain, llvm::drop_begin(chain)))
    program.addCall({0}, getPlainKernel(4), {to, from, window, spare});
  EXPECT_FALSE(place(program, kSupportEnd, kSupportEnd));
  EXPECT_FALSE(verifyPlacement(program));

  program.addBuffer({8}, getParameter(0));
  std::optional<Overflow> overflow = place(program, kSupportEnd, kSupportEnd);
  ASSERT_TRUE(overflow);
  EXPECT_EQ(overflow->needed, overflow->available + 8);
}

TEST(Placement, GivesUpReserveForData) {
  TestProgram program(1);
  program.addBuffer({kLoadableEnd - 0x6C000}, getParameter(0));
  EXPECT_FALSE(place(program, 0x64000, 0x78000));
  EXPECT_EQ(program.supportEnd, 0x6C000U);
}

TEST(Placement, PutsAnElementsEdgeInsideABufferThatLoopsBack) {
  TestProgram program(2);
  unsigned buffer = program.addBuffer({2048});
  program.addPhase({buffer}).add(256, {0, 0, 0}, {{0, 0, 1024}, {1, 0, 1024}});
  EXPECT_FALSE(place(program, kSupportEnd, kSupportEnd));
  EXPECT_EQ(program.buffers[buffer].allocations.lookup(0).address,
            0x54000U - 1024);
}

TEST(Placement, KeepsTwoParametersApartOrRefuses) {
  CompiledKernel kernel = getPlainKernel(3);
  kernel.operands[2].apartFrom = 1;
  for (int members : {0, 2}) {
    TestProgram program(1);
    program.addCall({0}, kernel,
                    {program.addBuffer({8}),
                     program.addBuffer({64}, getParameter(members)),
                     program.addBuffer({64}, getParameter(2))});
    // The members of two sequences alternate.
    bool isPlaced = !place(program, kSupportEnd, kSupportEnd);
    EXPECT_EQ(isPlaced, members == 0);
    EXPECT_FALSE(isPlaced && verifyPlacement(program));
  }
}

TEST(LiveBytes, OnlyAFewBytesMayLiveLongerOnACrowdedTile) {
  TestProgram program(1);
  program.addBuffer({450'000}, getParameter(0));
  unsigned few = program.addBuffer({512}), more = program.addBuffer({520});
  program.addCall({0}, getPlainKernel(1), {program.addBuffer({8})});
  program.addCall({0}, getPlainKernel(2), {few, more});
  LiveBytes live(program);
  EXPECT_TRUE(live.canExtend({few}, 0));
  EXPECT_FALSE(live.canExtend({more}, 0));
}
