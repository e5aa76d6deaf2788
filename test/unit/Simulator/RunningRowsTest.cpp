//===- RunningRowsTest.cpp - A package's exchange rows as they run --------===//

#include "tile/Simulator/RunningRows.h"

#include "TestPackage.h"

#include <gmock/gmock.h>

using namespace tile;
using namespace tile::test;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(RunningRows, FollowsAMovingBaseAndLeavesOutIdleTiles) {
  std::vector<PhaseRows> phases = cantFail(getRunningRows(makePackage()));
  ASSERT_EQ(phases.size(), 1U);
  ASSERT_EQ(phases[0].size(), 2U);
  const ExchangeRow &sender = phases[0][0], &receiver = phases[0][1];
  EXPECT_EQ(sender.address, kRows);
  EXPECT_THAT(sender.m6, ElementsAre(kData, kData + 32, kData + 64));
  EXPECT_TRUE(sender.patches.empty());
  EXPECT_EQ(receiver.tile, kReceiver);
  EXPECT_EQ(receiver.words.size(), 5U);
  EXPECT_TRUE(receiver.m6.empty());
}

TEST(RunningRows, ListsThePatchOfEachIteration) {
  ExchangeRow row = cantFail(getRunningRows(makePackage(true)))[0][0];
  EXPECT_THAT(row.words, ElementsAre(0x40A00016, 0x78B00001, 0x43A00000));
  ASSERT_EQ(row.patches.size(), 1U);
  EXPECT_EQ(row.patches[0].wordOffset, 1U);
  EXPECT_THAT(row.patches[0].values,
              ElementsAre(0x78B00001, 0x78B00041, 0x78B00081));
}

TEST(RunningRows, RefusesACallOfWhatIsNoRow) {
  Package package = makePackage();
  replace(package, kSender, "call $m10, 0x6C000", "call $m10, 0x6C008");
  EXPECT_THAT(toString(getRunningRows(package).takeError()),
              HasSubstr("[entry] tile 0"));
}
