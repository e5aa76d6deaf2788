//===- ResourceModelTest.cpp - Tests of the resource model ----------------===//

#include "tile/Placement/ResourceModel.h"

#include "TestProgram.h"
#include "tile/Placement/MappingSearch.h"

#include <gtest/gtest.h>

using namespace tile;

namespace {
/// One phase from buffer 0 to buffer 1, which lie in different elements.
struct ResourceModel : testing::Test {
  int64_t getBottleneck() {
    return getPhaseLoad(program, program.steps[0], program.mapping).bottleneck;
  }
  void send(uint32_t words, TileNumber from, ArrayRef<TileNumber> tiles,
            uint16_t buffer = 1, uint32_t offset = 0) {
    SmallVector<Endpoint> destinations;
    for (TileNumber tile : tiles)
      destinations.push_back({tile, buffer, offset});
    table.add(words, {from, 0, 0}, destinations);
  }

  TestProgram program{24};
  TransferTable &table =
      program.addPhase({program.addBuffer({16384, 0x64000}),
                        program.addBuffer({16384, 0x68000})});
};
} // namespace

TEST_F(ResourceModel, AdjacentTilesSendAtOnce) {
  send(1000, 0, {4});
  send(1000, 1, {6});
  EXPECT_EQ(getBottleneck(), 1000);
}

TEST_F(ResourceModel, ATileReceivesOneWordACycle) {
  send(1000, 0, {4});
  send(300, 2, {4});
  EXPECT_EQ(getBottleneck(), 1300);
}

TEST_F(ResourceModel, SendingAndReceivingOverlapOnlyInDifferentElements) {
  send(1000, 0, {4});
  send(800, 4, {0});
  EXPECT_EQ(getBottleneck(), 1000);
  send(100, 2, {0}, /*buffer=*/0, /*offset=*/8000);
  EXPECT_EQ(getBottleneck(), 1100);
}

TEST_F(ResourceModel, APairedSendBorrowsThePartnersLane) {
  send(1000, 0, {4, 5});
  EXPECT_EQ(getBottleneck(), 500);
  send(300, 1, {8});
  EXPECT_EQ(getBottleneck(), 800);
  // Now pairing would cost the partner more than it saves the sender.
  send(400, 1, {10});
  EXPECT_EQ(getBottleneck(), 1000);
}

TEST_F(ResourceModel, PairingNeedsAlignedAddresses) {
  send(1000, 0, {4, 5}, /*buffer=*/1, /*offset=*/4);
  EXPECT_EQ(getBottleneck(), 1000);
}

TEST_F(ResourceModel, ANearlyPairedMulticastIsSentTwice) {
  for (TileNumber sender : {0, 2, 4, 6})
    send(1000, sender, {10, 11, TileNumber(14 + sender)});
  EXPECT_EQ(getBottleneck(), 2000);
}

TEST_F(ResourceModel, ATransposeMakesPairsOfStridedReplicas) {
  // Two groups of 4 x 3 tiles, in which each column gets four multicasts.
  for (TileNumber tile = 0; tile < 24; ++tile) {
    TileNumber top = tile / 12 * 12 + tile % 3;
    send(1000, tile,
         {top, TileNumber(top + 3), TileNumber(top + 6), TileNumber(top + 9)});
  }
  EXPECT_EQ(getBottleneck(), 4000);
  for (const TileMapping &mapping : getCandidateMappings(program))
    EXPECT_FALSE(llvm::errorToBool(
        verifyMapping(llvm::to_vector_of<int64_t>(mapping), 24)));
  program.mapping = searchMapping(program).value_or(program.mapping);
  EXPECT_EQ(getBottleneck(), 2000);
  EXPECT_FALSE(searchMapping(program));
}

TEST(Timeline, TilesMeetOnlyAtPhases) {
  TestProgram program(2);
  unsigned buffer = program.addBuffer({4096});
  CompiledKernel kernel = getPlainKernel(2);
  kernel.cycles.within.push_back({{Trips::Kind::Count, 0, 0}, /*perTrip=*/495});
  // Three `setzi`s, and a `call` of six cycles.
  constexpr int kCall = 4950 + 9;
  program.addCall({0}, kernel, {buffer, buffer}, WorkTable(kNumWorkers, 10));
  program.addPhase({buffer});
  program.addCall({1}, kernel, {buffer, buffer}, WorkTable(kNumWorkers, 10));
  std::vector<PhaseSummary> summaries = {{}, {.horizon = 1000}, {}};
  // Three `put`s, and a call of the worker barrier.
  constexpr int kEntry = 21 + 6 + 33, kStop = 21;
  constexpr int kPhase = kEntry + 295 + 1000;
  EXPECT_EQ(getCycles(program, summaries), kCall + kPhase + kCall + kStop);

  // One iteration's last call overlaps the next one's first.
  program.repeats.push_back({0, 3, 27});
  constexpr int kBegin = 10, kEnd = 20, kBranch = 5;
  EXPECT_EQ(getCycles(program, summaries), kBegin +
                                               27 * (kCall + kPhase + kEnd) +
                                               26 * kBranch + kCall + kStop);
}

TEST(Timeline, AnIdleTileArrivesAtOnce) {
  TestProgram program(2);
  unsigned buffer = program.addBuffer({4096});
  CompiledKernel kernel = getPlainKernel(1);
  kernel.cycles.perTrip = 1000;
  program.addCall({0}, kernel, {buffer});
  program.addPhase({buffer});
  AllocationTable rows;
  rows.reserve(/*tile=*/1, 16);
  EXPECT_EQ(getCycles(program, {{}, {.rows = &rows}}), 1008 + 1 + 295 + 21);
}
