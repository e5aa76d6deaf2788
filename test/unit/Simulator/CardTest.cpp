//===- CardTest.cpp - Running packages on the simulated card --------------===//

#include "TestCard.h"

#include "tile/Support/Json.h"

#include <gmock/gmock.h>

using namespace tile;
using namespace tile::test;
using testing::HasSubstr;

TEST(Card, GivesTheSameResultOnEachCall) {
  for (bool patched : {false, true}) {
    Package package = makePackage(patched);
    TestCard card(package);
    for (int call = 0; call < 2; ++call) {
      Report report = cantFail(card.call());
      EXPECT_EQ(card.output, makeFile({1111}));
      EXPECT_EQ(report.repeatPatchWords, patched ? 1 : 0);
      EXPECT_EQ(report.oneTimePatchWords + report.rowSharingPatchWords, 0);
    }
  }
}

TEST(Card, CountsTheSlowestTileAndEachPhase) {
  Package package = makePackage();
  Trace trace;
  Report report =
      cantFail(TestCard(package).call({.timingOnly = true, .trace = &trace}));
  // Worked out from the processor's timing. The kernel takes 9 cycles up to its
  // launch, of 9 slots. Entering a phase takes 66, of which the worker barrier
  // has 32. The sender comes last to the first phase, and the receiver after.
  constexpr int kAdd = 9 + 19 + 6 * 9, kPhase = 64 + 295, kEnter = 66;
  constexpr int kCall = 3 + 6, kLoop = 6, kEnd = 1 + 6;
  EXPECT_EQ(report.cycles,
            9 + 3 * (kEnter + kPhase + kCall + kAdd) + 2 * kLoop + kEnd);
  EXPECT_EQ(report.cycles, report.kernels[0].cycles + report.exchangeCycles +
                               report.phaseOverheadCycles +
                               report.supervisorCycles + report.patchCycles);
  EXPECT_EQ(cantFail(TestCard(package).call()).toJson(), report.toJson());
  EXPECT_EQ(report.phases[0].name, "fetch");
  EXPECT_EQ(report.phases[0].executions, 3);
  EXPECT_EQ(report.kernels[0].calls, 3);
  EXPECT_EQ(report.kernels[0].longest, kAdd);
  EXPECT_EQ(report.parameterBytes, 3 * kBytes);
  // The host program, the copy, three phases with their tables, and a waiver.
  constexpr int kHostWords =
      10 + 4 + (8 + 12 + 4) + (12 + 12 + 4) + (8 + 15 + 6) + 3;
  EXPECT_EQ(report.codeBytes, 4 * (15 + 12 + 5 + 3 + 15 + kHostWords));
  EXPECT_EQ(report.hostSteps, 6);
  EXPECT_EQ(report.hostBytes, 3 * 4 + 2 * kBytes);
  EXPECT_EQ(report.unmeasuredCycles, 0);
  EXPECT_EQ(report.kernels[0].name, "add_f16");
  EXPECT_EQ(report.exchangeBytes, 20);

  const TileTrace &receiver = trace[1];
  ASSERT_EQ(receiver.steps.size(), 6U);
  EXPECT_EQ(receiver.steps[0].arrival, 2 + kEnter);
  EXPECT_EQ(receiver.steps[0].end, 9 + kEnter + kPhase);
  EXPECT_EQ(receiver.steps[5].end, report.cycles - kEnd);
  EXPECT_EQ(receiver.activities[0][0].start, 53U);
}

TEST(Card, StopsACallAtItsLimit) {
  Package package = makePackage();
  TestCard card(package);
  int64_t cycles = cantFail(card.call()).cycles;
  EXPECT_EQ(toString(card.call({.mostCycles = cycles}).takeError()), "");
  EXPECT_THAT(toString(card.call({.mostCycles = cycles - 1}).takeError()),
              HasSubstr("the call lasts more than"));
}

TEST(Card, StopsARepeatedKernelCallAtTheLimit) {
  Package package = makePackage();
  TestCard card(package);
  int64_t inLastKernel = cantFail(card.call()).cycles - 20;
  EXPECT_THAT(
      toString(card.call({.timingOnly = true, .mostCycles = inLastKernel})
                   .takeError()),
      HasSubstr("the call lasts more than"));
}

TEST(Card, TimesARepeatedKernelCallInItsOwnSlot) {
  // Only worker 0 stores, so a call's cycles depend on when its turn comes.
  Package package = makePackage();
  replace(package, kReceiver, "ld32 $m0, $m13, $m15, 0", "get $m0, 1");
  replace(package, kReceiver, "f16v2add $a0, $a0, $a1", "brnz $m0, 0x4C338");
  Report report = cantFail(TestCard(package).call());
  ASSERT_NE(report.kernels[0].cycles, kIterations * report.kernels[0].longest);
  EXPECT_EQ(cantFail(TestCard(package).call({.timingOnly = true})).toJson(),
            report.toJson());
}

TEST(Card, CountsAPatchThatNeverMovesAsRowSharing) {
  Package package = makePackage(/*patched=*/true);
  replace(package, kSender, "add $m8, $m8, 4", "add $m8, $m8, 0");
  TestCard card(package);
  Report report = cantFail(card.call());
  EXPECT_EQ(report.rowSharingPatchWords, 1);
  // Later patches hide behind the receiver's add.
  EXPECT_EQ(report.patchCycles, 7 + 1 + 6);
  EXPECT_EQ(card.output, makeFile({1003}));
}

TEST(Card, PoisonsDataThatNothingWrites) {
  Package package = makePackage();
  // The output is sent from 0x80300.
  replace(package, kReceiver, "0x78B00403", "0x78B00603");
  TestCard card(package);
  cantFail(card.call());
  EXPECT_EQ(card.output, std::vector<uint8_t>(kBytes, 0xFF));
}

TEST(Card, ProtectsParametersAndCode) {
  for (uint32_t address : {kInbox, kResult}) {
    Package package = makePackage();
    package.inputs[0].slices[0].address = kData;
    package.weights[0].slices.push_back({toPhysical(kReceiver), address, 0, 4});
    EXPECT_THAT(llvm::toString(TestCard(package).call().takeError()),
                HasSubstr("[access] tile 274"));
  }
  for (StringRef elsewhere :
       {"setzi $m2, 0x6C000", "setzi $m2, 0x58800", "setzi $m2, 0x803F0"})
    EXPECT_THAT(failWith(kReceiver, "setzi $m2, 0x80200", elsewhere),
                HasSubstr("[access] tile 274: worker"));
  EXPECT_THAT(failWith(kIdler, "sans 0", "st32 $m0, $m11, $m15, 0x48"),
              HasSubstr("[access] tile 5: the supervisor at 0x4c808"));
  EXPECT_THAT(failWith(kSender, "add $m3, $m8, 0", "setzi $m3, 0x6C000", true),
              HasSubstr("[patch]"));
}

TEST(Card, AllowsLoadsPastABuffer) {
  EXPECT_EQ(failWith(kReceiver, "setzi $m3, 0x80100", "setzi $m3, 0x803F0"),
            "");
}

TEST(Card, ChecksAMovingSourceInEveryIteration) {
  EXPECT_THAT(failWith(kSender, "add $m8, $m8, 32", "add $m8, $m8, 0x200"),
              HasSubstr("phase 0 \"fetch\": [access] tile 0, time 23: the "
                        "message from 0x80400"));
}

TEST(Card, RefusesWrongPrograms) {
  EXPECT_THAT(failWith(kReceiver, "setzi $m3, 0x80100", "setzi $m3, 0x80101"),
              HasSubstr("at 0x4c32c in add_0"));
  EXPECT_THAT(failWith(kReceiver, "call $m10, 0x4C300", "call $m10, 0x70000"),
              HasSubstr("no kernel or routine"));
  EXPECT_THAT(failWith(kReceiver, "st32 $m2, $m11, $m15, 0", "sync 3"),
              HasSubstr("the callee does not return"));
  EXPECT_THAT(failWith(kIdler, "bri 0x4D018", "bri 0x4C010"),
              HasSubstr("control has left the program"));
  EXPECT_THAT(failWith(kIdler, "sans 0", "bri 0x4C808"),
              HasSubstr("has not ended"));
  EXPECT_THAT(failWith(kIdler, "call $m10, 0x4C800", "bri 0x4C800"),
              HasSubstr("the program runs without a call"));
  EXPECT_THAT(failWith(kIdler, "call $m10, 0x4C800", "call $m10, 0x4C300"),
              HasSubstr("only the program may call a kernel"));
}

TEST(Card, HoldsTilesToTheEntrySequence) {
  for (StringRef needed : {"call $m7, 0x4C100", "put 0xA4, $m15",
                           "put 0xA6, $m0", "call $m10, 0x6C000"})
    EXPECT_THAT(failWith(kSender, needed, "setzi $m1, 0"),
                HasSubstr("[entry] tile 0"))
        << needed.str();
  EXPECT_THAT(failWith(kIdler, "sans 0", "sans 1"),
              HasSubstr("[entry] tile 5"));
  EXPECT_THAT(failWith(kIdler, "setzi $m9, 2", "setzi $m9, 1"),
              HasSubstr("[barrier] tile 5"));
  EXPECT_THAT(failWith(kSender, "setzi $m8, 0x640", "setzi $m8, 0x600"),
              HasSubstr("the mux has not been made neutral"));
}

TEST(Card, NeedsNoDebugData) {
  Package package = makePackage(/*patched=*/true), stripped = package;
  stripped.debug = {};
  for (TileImage &image : stripped.tiles) {
    image.callSteps.clear();
    for (Segment &segment : image.segments)
      segment.routine.reset();
  }
  TestCard card(stripped);
  EXPECT_EQ(cantFail(card.call()).cycles,
            cantFail(TestCard(package).call()).cycles);
  EXPECT_EQ(card.output, makeFile({1111}));
}

TEST(Card, CountsKernelsThatRunAnInferredInstruction) {
  Package package = makePackage();
  replace(package, kReceiver, "f16v2add $a0, $a0, $a1", "f16v2maxc $a0, $a0");
  for (bool timingOnly : {false, true}) {
    Report report =
        cantFail(TestCard(package).call({.timingOnly = timingOnly}));
    EXPECT_EQ(report.unmeasuredCycles, report.kernels[0].cycles);
  }
}

TEST(Card, CountsValuesThatSaturateInFp8) {
  Package package = makePackage();
  replace(package, kReceiver, "f16v2add $a0, $a0, $a1", "f16v2tof8 $a0, $a1");
  TestCard card(package);
  // FP8 with five exponent bits ends at 57,344. This kernel sets no scale, and
  // the junk that a tile boots with doubles each value.
  cantFail(card.upload({1, 40000, 100}));
  EXPECT_EQ(cantFail(card.call()).saturatedValues, kValues);
}

TEST(Card, RecordsACallThatRunsAlone) {
  Package package = makePackage();
  TestCard card(package);
  std::vector<processor::Case> calls;
  Report report = cantFail(card.call());
  cantFail(card.call({.longestCalls = &calls, .rehearsal = &report}));
  EXPECT_EQ(card.output, makeFile({1111}));
  ASSERT_EQ(calls.size(), 1U);
  EXPECT_EQ(calls[0].note, "add_f16");
  EXPECT_EQ(calls[0].cycles, report.kernels[0].longest);
  EXPECT_THAT(calls[0].expect, testing::ElementsAre(processor::Block{
                                   kResult, makeFile({1001})}));
  EXPECT_EQ(processor::runCase(calls[0], processor::Mode::Plain).problem, "");
  // The code, the arguments, the table and two operands.
  EXPECT_EQ(calls[0].memory.size(), 5U);
}
