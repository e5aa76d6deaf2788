//===- SchedulerTest.cpp - Schedules, judged by the simulated fabric ------===//

#include "tile/Scheduler/Scheduler.h"

#include "tile/Simulator/Judge.h"
#include "tile/Support/Error.h"
#include "tile/Support/Parallel.h"

#include "Properties/Generators.h"

#include "llvm/Support/Parallel.h"
#include "gmock/gmock.h"

#include <random>

using namespace tile;
using namespace tile::test;
using testing::HasSubstr;

/// Schedules `phase`. The simulator must accept it, and agree with the report.
static llvm::Error judgeSchedule(const ExchangePhase &phase,
                                 const SchedulerOptions &options,
                                 ScheduledPhase &result) {
  if (llvm::Error error = schedulePhase(phase, options).moveInto(result))
    return error;
  if (llvm::Error error = verify(result.schedule, phase))
    return error;
  PhaseRows rows = llvm::cantFail(assembleRows(
      getTimedRows(result.schedule, phase), kSramBegin, phase.iterations));
  Verdict verdict;
  if (llvm::Error error = judgePhase(phase, rows).moveInto(verdict))
    return error;
  using Figures = std::array<int64_t, 3>;
  const PhaseReport &report = result.report;
  Figures judged = {verdict.horizon, verdict.rowBytes, verdict.patchedWords},
          reported = {report.horizon, report.maxRowBytes,
                      report.maxPatchedWords};
  if (judged != reported)
    return makeError("horizon, row bytes and patches are {0}, not {1}",
                     rc::toString(judged), rc::toString(reported));
  return llvm::Error::success();
}

static ScheduledPhase scheduleAndJudge(const ExchangePhase &phase,
                                       const SchedulerOptions &options = {}) {
  ScheduledPhase result;
  EXPECT_EQ(llvm::toString(judgeSchedule(phase, options, result)), "");
  return result;
}

static std::string getFailure(const ExchangePhase &phase,
                              const SchedulerOptions &options = {}) {
  return llvm::toString(schedulePhase(phase, options).takeError());
}

/// Tiles `first`, `first + step`, ... each multicast `words` to them all.
static void addAllGather(ExchangePhase &phase, int first, int step, int count,
                         uint32_t words, const AddressSequence &from,
                         uint32_t to) {
  for (int member = 0; member < count; ++member) {
    Transfer transfer{first + step * member, words, from};
    for (int other = 0; other < count; ++other)
      transfer.destinations.push_back(
          {first + step * other, to + 4 * words * member});
    phase.transfers.push_back(transfer);
  }
}

namespace {

/// What the transfers of a phase draw from. It is crowded, so that everything
/// collides.
struct Crowd {
  static constexpr int kSources = 0x64000;

  static Crowd pickAny() {
    Crowd crowd{.pairs = std::vector<int>(pick(1, 6)),
                .maxWords = pickOne({2, 8, 60, 200, 200, 9000}),
                .alignment = pickOne({8, 8, 4}),
                .span = pickOne({0x100, 0x8000, 0x30000}),
                .targets = pickOne({0xA8000, 0xA8000, kSources}),
                .iterations = pickOne({1, 1, 3})};
    for (int &pair : crowd.pairs)
      pair = 2 * pick(0, kNumTiles / 2 - 1);
    return crowd;
  }

  int pickTile() const { return pairs[pick(0, pairs.size() - 1)] + pick(0, 1); }
  uint32_t pickAddress(int base) const {
    return base + alignment * pick(0, span / alignment);
  }

  AddressSequence pickSource() const {
    AddressSequence address{pickAddress(kSources)};
    if (iterations == 1 || pick(0, 2) == 0)
      return address;
    if (pickRarely(6))
      return AddressSequence::get(
          {address.first, pickAddress(kSources), pickAddress(kSources)});
    address.stride = pickOne({0x2000, 0x2000, 0x2000, -0x1000, 4});
    return address;
  }

  Transfer pickTransfer() const {
    Transfer transfer{pickTile(), uint32_t(pick(1, maxWords)), pickSource()};
    if (alignment == 8 && !pickRarely(8))
      transfer.words += transfer.words % 2;
    bool wholePairs = pick(0, 1);
    for (int count = pick(1, 3); count > 0; --count) {
      int tile = pickTile();
      transfer.destinations.push_back({tile, pickAddress(targets)});
      if (wholePairs || tile == transfer.source)
        transfer.destinations.push_back(
            {getPartner(tile), pickAddress(targets)});
    }
    return transfer;
  }

  std::vector<int> pairs;
  int maxWords, alignment, span, targets, iterations;
};

} // namespace

static ExchangePhase pickPhase() {
  Crowd crowd = *rc::gen::exec(Crowd::pickAny);
  return {"random", crowd.iterations,
          pickList(crowd.maxWords > 1000 ? 24 : 250,
                   [=] { return crowd.pickTransfer(); })};
}

namespace tile {
static void showValue(const ExchangePhase &phase, std::ostream &os) {
  for (const Transfer &transfer : phase.transfers) {
    os << "\n"
       << transfer.words << " words from tile " << transfer.source << " at "
       << rc::toString(transfer.address.expand(phase.iterations));
    for (auto [tile, address] : transfer.destinations)
      os << ", to tile " << tile << " at " << address;
  }
}
} // namespace tile

TEST(Scheduler, AnyPhaseRunsRight) {
  int paired = 0, relayed = 0, switched = 0, patched = 0;
  ASSERT_TRUE(rc::check([&] {
    ScheduledPhase result;
    RC_ASSERT(llvm::toString(
                  judgeSchedule(*rc::gen::exec(pickPhase), {}, result)) == "");
    for (const ScheduledMessage &message : result.schedule.messages) {
      paired += message.paired;
      relayed += message.relay.has_value();
    }
    switched += !result.schedule.baseWrites.empty();
    patched += result.report.maxPatchedWords > 0;
  }));
  EXPECT_GT(std::min({paired, relayed, switched, patched}), 0);
}

TEST(Scheduler, EveryShortLengthLoopsBack) {
  for (int step : {1, 46}) {
    ExchangePhase phase;
    for (uint32_t words = 1; words <= 200; ++words)
      addAllGather(phase, 2 * (words % 23), step, 4, words, {0x60000},
                   0x80000 + 0xD00 * (words / 23));
    scheduleAndJudge(phase);
  }
}

TEST(Scheduler, AnEmptyPhaseHasNoRows) {
  EXPECT_EQ(scheduleAndJudge({}).report.horizon, 0);
}

TEST(Scheduler, OneClassOfMulticastFollowsTheOther) {
  ExchangePhase phase{"operands", 27};
  for (int row = 0; row < 4; ++row)
    addAllGather(phase, 24 * row, 1, 24, 200, {0x60000}, 0x80000);
  for (int column = 0; column < 24; ++column)
    addAllGather(phase, column, 24, 4, 500, {0xA0000, 0x1000}, 0x90000);
  auto [schedule, report] = scheduleAndJudge(phase);
  // The rows of the grid are whole pairs, and its columns are not.
  EXPECT_EQ(report.lowerBound.cycles, 24 * 200 / 2 + 4 * 500);
  EXPECT_LT(report.horizon, report.lowerBound.cycles + 250);
  EXPECT_EQ(schedule.baseWrites.size(), 96U);
  EXPECT_EQ(report.maxPatchedWords, 0U);
}

TEST(Scheduler, PairingIsDroppedWhereItDoesNotPay) {
  // Each row and column of this grid mixes whole pairs with single tiles.
  auto getTile = [](int row, int column) {
    return (column / 13 * 4 + row) * 13 + column % 13;
  };
  ExchangePhase phase;
  for (int index = 0; index < 4 * 39; ++index) {
    int row = index / 39, column = index % 39;
    Transfer along{getTile(row, column), 288, {0x60000}};
    Transfer across{along.source, 1728, {0x64000}};
    for (int other = 0; other < 39; ++other)
      along.destinations.push_back(
          {getTile(row, other), 0x80000U + 4 * 288 * column});
    for (int other = 0; other < 4; ++other)
      across.destinations.push_back(
          {getTile(other, column), 0xA0000U + 4 * 1728 * row});
    phase.transfers.insert(phase.transfers.end(), {along, across});
  }
  EXPECT_LT(scheduleAndJudge(phase).report.horizon,
            1.04 * (39 * 288 + 4 * 1728));
}

TEST(Scheduler, UnevenAllToAllsComeCloseToTheBound) {
  std::mt19937 random(1);
  ExchangePhase phase;
  for (int from = 0; from < 8; ++from)
    for (int to = 0; to < 8; ++to)
      if (from != to)
        phase.transfers.push_back({from,
                                   uint32_t(500 + random() % 500),
                                   {0x60000},
                                   {{to, 0x80000U + 0x1000 * from}}});
  PhaseReport report = scheduleAndJudge(phase).report;
  EXPECT_LT(report.horizon, report.lowerBound.cycles * 1.03 + 100);
}

TEST(Scheduler, AChainOfDependenciesGoesFirst) {
  // Each of eight tiles takes ten transfers, besides a link of one chain.
  ExchangePhase phase;
  for (int tile = 1; tile <= 8; ++tile) {
    for (int other = 0; other < 10; ++other)
      phase.transfers.push_back({100 + 10 * tile + other,
                                 200,
                                 {0x60000},
                                 {{tile, 0x80000U + 800 * other}}});
    phase.transfers.push_back({tile - 1, 100, {0x70000}, {{tile, 0x70000}}});
  }
  // One after the other they would take 2,000 cycles and about 1,100.
  EXPECT_LT(scheduleAndJudge(phase).report.horizon, 2800);
}

TEST(Scheduler, TangledMulticastsAreSentSeveralTimes) {
  std::mt19937 random(1);
  ExchangePhase phase;
  for (uint32_t index = 0; index < 400; ++index) {
    Transfer transfer{int(index % 200), 99, {0x60000}};
    for (int other = 0; other < 10; ++other)
      transfer.destinations.push_back(
          {20 * other + int(random() % 20), 0x80000 + 400 * index});
    phase.transfers.push_back(transfer);
  }
  auto [schedule, report] = scheduleAndJudge(phase);
  EXPECT_GT(schedule.messages.size(), 2 * phase.transfers.size());
  EXPECT_LT(report.horizon, 1.15 * report.lowerBound.cycles);
}

TEST(Scheduler, TangledMulticastsKeepTheirDependencies) {
  std::mt19937 random(1);
  ExchangePhase phase;
  for (uint32_t index = 0; index < 400; ++index) {
    // The last ones send on, and overwrite, what the first ones delivered.
    uint32_t slot = 0x80000 + 400 * (index % 380);
    Transfer transfer{
        int(index % 200), 99, {index < 380 ? 0x60000 : slot + 400}};
    for (int other = 0; other < 10; ++other)
      transfer.destinations.push_back({20 * other + int(random() % 20), slot});
    phase.transfers.push_back(transfer);
  }
  auto [schedule, report] = scheduleAndJudge(phase);
  EXPECT_GT(schedule.messages.size(), 2 * phase.transfers.size());
  EXPECT_LT(report.horizon, 1.5 * report.lowerBound.cycles);
}

TEST(Scheduler, APairChangesItsLeaderOnce) {
  // Senders lie in every column, so in tile order they change sides twice.
  ExchangePhase phase;
  for (int column = 0; column < 32; ++column)
    phase.transfers.push_back(
        {46 * column + 2,
         200,
         {0x60000},
         {{368, 0x80000U + 800 * column}, {369, 0x80000U + 800 * column}}});
  std::vector<ScheduledMessage> messages =
      scheduleAndJudge(phase).schedule.messages;
  std::ranges::sort(messages, {}, &ScheduledMessage::start);
  EXPECT_TRUE(std::ranges::is_partitioned(
      messages, [&](const ScheduledMessage &message) {
        int sender = phase.transfers[message.transfer].source;
        return getRoute(toPhysical(sender), toPhysical(368)).direction == 1;
      }));
}

TEST(Scheduler, ShortPairedFragmentsShareOneSend) {
  // Every sender is also taking a window every four cycles.
  ExchangePhase phase;
  for (uint32_t from = 0; from < 8; ++from)
    for (uint32_t fragment = 0; fragment < 100; ++fragment) {
      Transfer transfer{int(from), 8, {0x60000 + 32 * fragment}};
      for (int to = 0; to < 16; ++to)
        if (to / 2 != int(from / 2))
          transfer.destinations.push_back(
              {to, 0x80000 + 256 * fragment + 32 * from});
      phase.transfers.push_back(transfer);
    }
  PhaseReport report = scheduleAndJudge(phase).report;
  EXPECT_LT(report.horizon, report.lowerBound.cycles + 200);
}

TEST(Scheduler, ARowBudgetCostsCyclesInProportion) {
  ExchangePhase phase{"gather"};
  addAllGather(phase, 0, 1, 40, 400, {0x60000}, 0x80000);
  PhaseReport fast = scheduleAndJudge(phase).report;
  PhaseReport plain = scheduleAndJudge(phase, {.mayPair = false}).report;
  for (double share : {0.1, 0.3, 0.6}) {
    auto budget =
        uint32_t(std::lerp(fast.maxRowBytes, plain.maxRowBytes, share));
    PhaseReport report = scheduleAndJudge(phase, {budget}).report;
    EXPECT_LE(report.maxRowBytes, budget);
    EXPECT_LT(report.horizon,
              std::lerp(fast.horizon, plain.horizon, share + 0.2));
  }
}

TEST(Scheduler, OnlyTilesOverTheRowBudgetLosePairing) {
  // Short fragments fill the first group's rows, and long ones set the horizon.
  ExchangePhase phase;
  addAllGather(phase, 0, 1, 40, 32, {0x60000}, 0x80000);
  addAllGather(phase, 46, 1, 4, 2000, {0x60000}, 0x80000);
  PhaseReport fast = scheduleAndJudge(phase).report;
  uint32_t budget = fast.maxRowBytes * 3 / 4;
  PhaseReport report = scheduleAndJudge(phase, {budget}).report;
  EXPECT_LE(report.maxRowBytes, budget);
  EXPECT_LE(report.horizon, fast.horizon + 20);
}

TEST(Scheduler, GivesUpCyclesForARowBudget) {
  ExchangePhase phase{"gather"};
  addAllGather(phase, 0, 1, 40, 64, {0x60000}, 0x80000);
  PhaseReport fast = scheduleAndJudge(phase).report;
  uint32_t budget = fast.maxRowBytes * 3 / 4;
  PhaseReport small = scheduleAndJudge(phase, {budget}).report;
  EXPECT_LE(small.maxRowBytes, budget);
  EXPECT_GT(small.horizon, fast.horizon);
  EXPECT_THAT(getFailure(phase, {100}),
              testing::ContainsRegex("no schedule .* within "
                                     "100 bytes.* tile .* the 40 transfers"));
}

TEST(Scheduler, NamesWhatTheFabricCannotDo) {
  Transfer good{0, 4, {0x60000}, {{1, 0x80000}}};
  EXPECT_THAT(getFailure({"p", 1, {good, {5, 4, {0x60000}, {{5, 0x80000}}}}}),
              HasSubstr("transfer 1: tile 5 sends only to itself"));
  EXPECT_THAT(getFailure({"p", 1, {good, {5, 4, {0x100}, {{6, 0x80000}}}}}),
              HasSubstr("transfer 1: 4 words at source"));
}

TEST(Scheduler, PhasesInParallelMatchPhasesAlone) {
  std::vector<ExchangePhase> phases;
  phases.reserve(12);
  for (unsigned seed = 0; seed < 12; ++seed)
    phases.push_back(rc::gen::exec(pickPhase)(rc::Random(seed)).value());
  llvm::parallel::strategy = llvm::hardware_concurrency(4);
  std::vector<ScheduledPhase> results(phases.size());
  parallelFor(0, phases.size(), [&](size_t index) {
    results[index] = llvm::cantFail(schedulePhase(phases[index]));
  });
  for (auto [phase, result] : llvm::zip_equal(phases, results))
    EXPECT_TRUE(llvm::cantFail(schedulePhase(phase)).schedule ==
                result.schedule);
}
