//===- CardTest.cpp - Running packages on the simulated card --------------===//

#include "tile/Simulator/Card.h"

#include "TestPackage.h"

#include "llvm/ADT/APFloat.h"

#include <gmock/gmock.h>

using namespace tile;
using namespace tile::test;
using namespace tile::supervisor;
using testing::HasSubstr;

/// Six F16 copies of each value.
static std::vector<uint8_t> makeFile(ArrayRef<int> values) {
  std::vector<uint8_t> file;
  for (int value : values) {
    uint16_t bits = llvm::APFloat(llvm::APFloat::IEEEhalf(), value)
                        .bitcastToAPInt()
                        .getZExtValue();
    for (int i = 0; i < 6; ++i)
      llvm::append_values(file, uint8_t(bits), uint8_t(bits >> 8));
  }
  return file;
}

static Card loadWithData(const Package &package) {
  Card card = cantFail(Card::load(package));
  card.writeWeight(0, makeFile({1, 10, 100}));
  card.writeInput(0, makeFile({1000}));
  return card;
}

/// The error of a call after one instruction is replaced.
static std::string failWith(int tile, Instruction from, Instruction to,
                            bool patched = false) {
  Package package = makePackage(patched);
  replace(package, tile, from, to);
  return llvm::toString(loadWithData(package).call().takeError());
}

TEST(Supervisor, EncodesThePublishedWords) {
  std::pair<Instruction, uint32_t> words[] = {
      {setzi(2, 0x80000), 0x19280000},     {add(1, 11, -8), 0x22B1FFF8},
      {ld32(3, 11, 2), 0x01B3F002},        {st32(3, 11, 2), 0x4FB3F002},
      {call(10, 0x5C000), 0x18A17000},     {br(10), 0x43A00000},
      {brz(1, 0x4C010), 0x13113004},       {put(kOutgoingBase, 6), 0x436080A7},
      {supervisor::sync(3), 0x41800003},   {sans(), 0x40C00000},
      {{Opcode::Shl, 1, 3, 2}, 0x4221A003}};
  for (auto [instruction, word] : words) {
    EXPECT_EQ(encode(instruction), word);
    EXPECT_EQ(decode(word), instruction);
  }
  EXPECT_FALSE(isEncodable(add(0, 0, 0x8000)));
  EXPECT_FALSE(isEncodable(call(10, 0x5C002)));
  EXPECT_FALSE(decode(0xFFFFFFFF));
}

TEST(Card, GivesTheSameResultOnEachCall) {
  for (bool patched : {false, true}) {
    Package package = makePackage(patched);
    Card card = loadWithData(package);
    for (int call = 0; call < 2; ++call) {
      Report report = cantFail(card.call());
      EXPECT_EQ(card.readOutput(0), makeFile({1111}));
      EXPECT_EQ(report.repeatPatchWords, patched ? 1 : 0);
      EXPECT_EQ(report.oneTimePatchWords + report.rowSharingPatchWords, 0);
    }
  }
}

TEST(Card, CountsTheSlowestTileAndEachPhase) {
  Package package = makePackage();
  Trace trace;
  Report report = cantFail(cantFail(Card::load(package))
                               .call({.timingOnly = true, .trace = &trace}));
  // The sender reaches the first phase last, after 12 instructions. Then the
  // receiver takes an add and 17 instructions twice, and an add and 9 to end.
  constexpr int kAdd = 450 + 54, kPhase = 61 + 295;
  EXPECT_EQ(report.cycles, 6 * (12 + 17 + 17 + 9) + 3 * (kAdd + kPhase));
  EXPECT_EQ(report.cycles, report.kernels[0].cycles + report.exchangeCycles +
                               report.phaseOverheadCycles +
                               report.supervisorCycles + report.patchCycles);
  EXPECT_EQ(cantFail(loadWithData(package).call()).toJson(), report.toJson());
  EXPECT_EQ(report.phases[0].name, "fetch");
  EXPECT_EQ(report.phases[0].executions, 3);
  EXPECT_EQ(report.kernels[0].calls, 3);
  EXPECT_EQ(report.kernels[0].longest, kAdd);
  EXPECT_EQ(report.parameterBytes, 36);
  EXPECT_EQ(report.exchangeBytes, 20);

  const TileTrace &receiver = trace[1];
  ASSERT_EQ(receiver.steps.size(), 6U);
  EXPECT_EQ(receiver.steps[0].arrival, 6 * 11);
  EXPECT_EQ(receiver.steps[0].end, 6 * 12 + kPhase);
  EXPECT_EQ(receiver.steps[5].end, report.cycles - 6 * 5);
  EXPECT_EQ(receiver.activities[0][0].start, 53U);
}

TEST(Card, StopsACallAtItsLimit) {
  Package package = makePackage();
  Card card = loadWithData(package);
  int64_t cycles = cantFail(card.call()).cycles;
  EXPECT_EQ(toString(card.call({.mostCycles = cycles}).takeError()), "");
  EXPECT_THAT(toString(card.call({.mostCycles = cycles - 1}).takeError()),
              HasSubstr("the call lasts more than"));
}

TEST(Card, CountsAPatchThatNeverMovesAsRowSharing) {
  Package package = makePackage(/*patched=*/true);
  replace(package, kSender, add(13, 13, 4), add(13, 13, 0));
  Card card = loadWithData(package);
  Report report = cantFail(card.call());
  EXPECT_EQ(report.rowSharingPatchWords, 1);
  // Later patches hide behind the receiver's add.
  EXPECT_EQ(report.patchCycles, 102 + 31);
  EXPECT_EQ(card.readOutput(0), makeFile({1003}));
}

TEST(Card, PoisonsDataThatNothingWrites) {
  Package package = makePackage();
  package.outputs[0].slices[0].address = kData + 0x300;
  Card card = loadWithData(package);
  cantFail(card.call());
  EXPECT_EQ(card.readOutput(0), std::vector<uint8_t>(12, 0xFF));
}

TEST(Card, NeedsItsWeights) {
  Package package = makePackage();
  EXPECT_EQ(llvm::toString(cantFail(Card::load(package)).call().takeError()),
            "parameter 'w' has not been uploaded");
}

TEST(Card, ProtectsParametersAndCode) {
  for (uint32_t address : {kInbox, kResult}) {
    Package package = makePackage();
    package.inputs[0].slices[0].address = kData;
    package.weights[0].slices.push_back({toPhysical(kReceiver), address, 0, 4});
    EXPECT_THAT(llvm::toString(loadWithData(package).call().takeError()),
                HasSubstr("[access] tile 274"));
  }
  EXPECT_THAT(failWith(kReceiver, setzi(2, kResult), setzi(2, kRows)),
              HasSubstr("[access]"));
  EXPECT_THAT(failWith(kIdler, add(11, 11, -8), setzi(11, kEntryPoint)),
              HasSubstr("[access]"));
  EXPECT_THAT(failWith(kSender, add(3, 13, 0), setzi(3, kRows), true),
              HasSubstr("[patch]"));
}

TEST(Card, ChecksAMovingSourceInEveryIteration) {
  EXPECT_THAT(failWith(kSender, add(13, 13, 16), add(13, 13, 0x200)),
              HasSubstr("phase 0 \"fetch\": [access] tile 0, time 23: the "
                        "message from 0x80400"));
}

TEST(Card, RefusesWrongPrograms) {
  Instruction nothing = setzi(1, 0);
  EXPECT_THAT(failWith(kReceiver, setzi(4, kInbox), nothing),
              HasSubstr("m4 is read but holds no value"));
  EXPECT_THAT(failWith(kReceiver, setzi(4, kInbox), setzi(4, kInbox + 1)),
              HasSubstr("[kernel]"));
  EXPECT_THAT(failWith(kReceiver, call(10, kKernelEntry), call(10, kData)),
              HasSubstr("no kernel or routine"));
  EXPECT_THAT(failWith(kIdler, call(10, kExitRoutine), nothing),
              HasSubstr("control leaves the program"));
  EXPECT_THAT(failWith(kIdler, sans(), brz(15, kEntryPoint + 16)),
              HasSubstr("has not ended"));
  EXPECT_THAT(failWith(kSender, call(7, kWorkerBarrier), nothing),
              HasSubstr("[entry]"));
  EXPECT_THAT(failWith(kSender, put(kIncomingCount, 0), nothing),
              HasSubstr("[entry]"));
  EXPECT_THAT(failWith(kIdler, setzi(0, kIterations), setzi(0, 2)),
              HasSubstr("does not enter the same phases"));
}
