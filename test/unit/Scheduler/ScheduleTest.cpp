//===- ScheduleTest.cpp - Verifying schedules, bounds and shared rows -----===//

#include "tile/Scheduler/RowSharing.h"
#include "tile/Scheduler/Scheduler.h"

#include "gmock/gmock.h"

using namespace tile;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

/// Tile 0 multicasts a moving source to a pair, of which tile 2 sends the words
/// on. Tile 0 then sends a fixed source.
class ScheduleTest : public testing::Test {
protected:
  std::string check() { return llvm::toString(verify(schedule, phase)); }

  ExchangePhase phase{"relay",
                      2,
                      {{0, 128, {0x50000, 0x400}, {{2, 0x60000}, {3, 0x60000}}},
                       {2, 128, {0x60000}, {{4, 0x80000}}},
                       {0, 8, {0x70000}, {{4, 0x90000}}}}};
  Schedule schedule{{{0, 0, 128, 31, true}, {1, 0, 128, 125}, {2, 0, 8, 400}},
                    {{0, 95, false}}};
};

} // namespace

TEST_F(ScheduleTest, GivesTheVendorsWordsForAPairedWindow) {
  ASSERT_EQ(check(), "");
  PhaseRows rows =
      llvm::cantFail(assembleRows(getTimedRows(schedule, phase), 0x5C000, 2));
  ASSERT_EQ(rows.size(), 5U);
  EXPECT_THAT(rows[0].m6, ElementsAre(0x50000, 0x50400));
  EXPECT_THAT(rows[1].words, ElementsAre(0x40A0005E, kReturnWord));
  EXPECT_THAT(rows[3].words, ElementsAre(0x61AC0001, 0x60098000, 0x61EC0000,
                                         0x40A00006, kReturnWord));
  PhaseReport report = getReport(schedule, phase);
  EXPECT_EQ(report.lastTile, 4);
  EXPECT_EQ(report.rowBytes[3], 20U);
}

TEST_F(ScheduleTest, RefusesBadMessages) {
  using Edit = void (*)(std::vector<ScheduledMessage> &);
  for (auto [edit, message] : std::vector<std::pair<Edit, const char *>>{
           {[](auto &all) { all[0].transfer = 3; }, "there is no transfer 3"},
           {[](auto &all) { all[0].offset = 2; }, "not a part of transfer 0"},
           {[](auto &all) { all[0].receivers = {1, 0}; }, "in order"},
           {[](auto &all) { all[0].receivers = {0}; }, "not whole pairs"},
           {[](auto &all) { all[1].relay = 0; }, "no tile but its sender"},
           {[](auto &all) { all[0].start = -1; }, "cannot start at -1"},
           {[](auto &all) { all[0].start = 30; }, "not ready for the window"},
           {[](auto &all) { all[2].words = 7; }, "messages of transfer 2"},
           {[](auto &all) { all.pop_back(); }, "messages of transfer 2"},
           {[](auto &all) { all[2].start = 90; },
            "two messages are on its lane"},
           {[](auto &all) { all[1].start = 124; }, "is being stored to"},
           {[](auto &all) { all[0].start = 500; }, "wrong outgoing base"}}) {
    Schedule edited = schedule;
    edit(edited.messages);
    EXPECT_THAT(llvm::toString(verify(edited, phase)), HasSubstr(message));
  }
}

TEST_F(ScheduleTest, RefusesReadingBeforeTheWrite) {
  schedule = {{{0, 0, 128, 300, true}, {1, 0, 128, 40}, {2, 0, 8, 400}},
              {{0, 364, false}}};
  EXPECT_THAT(check(), HasSubstr("on tile 2, transfer 1 overtakes transfer 0"));
  phase.transfers[1].address.first = 0x60200;
  EXPECT_EQ(check(), "");
}

TEST_F(ScheduleTest, IsCheckedAgainstNewAddresses) {
  phase.transfers[2].address.first = 0x74004;
  EXPECT_EQ(check(), "");
  phase.transfers[0].destinations[1].address += 4;
  EXPECT_THAT(check(), HasSubstr("not aligned to 8 bytes"));
}

TEST_F(ScheduleTest, BoundNamesTheBusiestResource) {
  LowerBound bound = getLowerBound(phase);
  EXPECT_EQ(std::tuple(bound.cycles, bound.tile, getName(bound.resource)),
            std::tuple(64 + 128, 2, "element"));
  phase.transfers[1].address.first = 0x70000;
  bound = getLowerBound(phase);
  EXPECT_EQ(std::tuple(bound.cycles, bound.tile, getName(bound.resource)),
            std::tuple(128 + 8, 4, "receive"));
}

TEST(RowSharing, GroupsRowsThatDifferInSendAddresses) {
  // A delay, a send and a sendpicp, whose second word looks like a send.
  std::vector<uint32_t> row = {0x40A00013, 0x7FE00002, 0xF6E00482, 0x79000000,
                               kReturnWord};
  auto with = [&](const std::vector<size_t> &offsets) {
    std::vector<uint32_t> edited = row;
    for (size_t offset : offsets)
      edited[offset] += 8;
    return edited;
  };
  std::vector<uint32_t> delay = with({0}), pointer = with({3}),
                        both = with({1, 2}), one = with({1});
  std::vector<ArrayRef<uint32_t>> rows = {row, delay, pointer, both, one, row};

  std::vector<SharedRow> groups = findSharedRows(rows, 2);
  ASSERT_EQ(groups.size(), 1U);
  EXPECT_THAT(groups[0].members, ElementsAre(0, 3, 4, 5));
  EXPECT_THAT(groups[0].patchedWords, ElementsAre(1, 2));
  groups = findSharedRows(rows, 0);
  ASSERT_EQ(groups.size(), 1U);
  EXPECT_THAT(groups[0].members, ElementsAre(0, 5));
}
