//===- HostTest.cpp - Deliberate faults in start-up and host calls --------===//

#include "TestCard.h"

#include "tile/Simulator/HostTime.h"
#include "tile/Support/Json.h"

#include <gmock/gmock.h>

using namespace tile;
using namespace tile::test;
using testing::AllOf;
using testing::HasSubstr;

constexpr char kNothing[] = "setzi $m1, 0";

static auto breaks(StringRef rule, int tile, StringRef text) {
  return AllOf(
      HasSubstr(("[" + rule + "] tile " + llvm::Twine(tile) + ":").str()),
      HasSubstr(text.str()));
}

/// The error of loading and calling a package that `change` has edited.
static std::string failAfter(function_ref<void(Package &)> change) {
  Package package = makePackage();
  change(package);
  if (llvm::Error error = Card::load(package).takeError())
    return toString(std::move(error));
  return toString(TestCard(package).call().takeError());
}

static HostCall &getRun(Package &package) {
  return package.hostExchange.calls[kRun];
}

TEST(Host, ServesCallsInAnyOrder) {
  Package package = makePackage();
  TestCard card(package);
  cantFail(card.call());
  cantFail(card.upload({2, 20, 200}));
  cantFail(card.call({.timingOnly = true}));
  cantFail(card.call());
  EXPECT_EQ(card.output, makeFile({1222}));
}

TEST(Host, BootsAgainAfterACallThatFailed) {
  Package package = makePackage(/*patched=*/true);
  TestCard card(package);
  Report report = cantFail(card.call());
  EXPECT_NE(toString(card.call({.mostCycles = 700}).takeError()), "");
  EXPECT_EQ(cantFail(card.call()).toJson(), report.toJson());
  EXPECT_EQ(card.output, makeFile({1111}));
}

TEST(Host, MovesNothingThatOnlyABindingNames) {
  Package package = makePackage();
  package.inputs[0].slices[0].address = kData;
  package.outputs[0].slices[0].address = kData;
  TestCard card(package);
  cantFail(card.call());
  EXPECT_EQ(card.output, makeFile({1111}));
}

TEST(Host, EstimatesWhatThePeerMeasured) {
  EXPECT_DOUBLE_EQ(estimateHostSeconds(152, 453'752'832), 116e-3);
  // SigLIP's whole call, of which the card's computation took 8.558 ms.
  EXPECT_NEAR(8.558e-3 + estimateHostSeconds(8, 857'304 + 2'304), 9.635e-3,
              0.35e-3);
}

TEST(Host, RefusesWhatALoaderWould) {
  EXPECT_THAT(failAfter([](Package &p) { p.idleImage.clear(); }),
              HasSubstr("[load] 1469 tiles have no image"));
  EXPECT_THAT(
      failAfter([](Package &p) { p.tiles[1].segments[1].address += 8; }),
      breaks("load", kReceiver, "lowest segment"));
  EXPECT_THAT(failAfter([](Package &p) { p.hostExchange.startupMark = 22; }),
              HasSubstr("[load] the start-up mark is 22"));
  EXPECT_THAT(failAfter([](Package &p) { p.hostExchange.attachOrder = {0}; }),
              HasSubstr("[load] call 'run' uses page 1"));
  EXPECT_THAT(
      failAfter([](Package &p) { p.hostExchange.attachOrder = {1, 0, 1}; }),
      HasSubstr("[load] a page is attached twice"));
  Package package = makePackage();
  EXPECT_EQ(toString(cantFail(Card::load(package))
                         .call(getRun(package), makeFile({1}))
                         .takeError()),
            "the input file of 'run' must have 28 bytes, not 24");
}

TEST(Host, HoldsTilesToStartUp) {
  EXPECT_THAT(failWith(kIdler, "sync 3", kNothing),
              breaks("barrier", kIdler, "it waits for the host, but tile 0"));
  EXPECT_THAT(failWith(kIdler, "setzi $m0, 0x600", kNothing),
              breaks("start-up", kIdler, "a mux of 0x600"));
  EXPECT_THAT(failWith(kIdler, "sync 7", "sync 15"),
              breaks("start-up", kIdler, "by sync 7"));
  EXPECT_THAT(failWith(kSender, "sync 2", kNothing),
              breaks("launch", kSender, "the boot loader's workers"));
  // The kernel finds its arguments through a register that nothing has set.
  EXPECT_THAT(failWith(kReceiver, "setzi $m11, 0x586E0", kNothing),
              breaks("range", kReceiver, "0xdead0001"));
}

TEST(Host, RefusesAWrongCount) {
  EXPECT_THAT(
      failWith(kReceiver, "setzi $m8, 6", "setzi $m8, 7"),
      AllOf(HasSubstr("call 'run', batch 1"),
            breaks("count", kReceiver, "DCOUNT is 7, but the host returns 6")));
  EXPECT_THAT(failWith(kIdler, "put 0xA6, $m8", kNothing),
              breaks("count", kIdler, "does not set DCOUNT"));
  EXPECT_THAT(failWith(kIdler, "sync 0", kNothing),
              breaks("count", kIdler, "without waiting"));
}

TEST(Host, RefusesAMissingRequest) {
  EXPECT_THAT(failWith(kSender, "0x782A0003", kNothing),
              breaks("xreq", kSender, "sends no XREQ"));
  EXPECT_THAT(failWith(kSender, "sync 15", "sync 7"),
              breaks("xreq", kSender, "is no master"));
  EXPECT_THAT(failWith(kSender, "0x21", "0x01"),
              breaks("xreq", kIdler, "tile 0, does not name it"));
  EXPECT_THAT(failWith(kSender, "0x21", "0x23"),
              breaks("xreq", 1, "it sends nothing"));
  EXPECT_THAT(failWith(kIdler, "0x782A0013", "0x782A0003"),
              breaks("xreq", kIdler, "is no owner"));
}

TEST(Host, RefusesATileThatMissesABarrier) {
  EXPECT_THAT(failWith(kReceiver, "sync 15", kNothing),
              breaks("barrier", kReceiver, "without having met a barrier"));
  EXPECT_THAT(failWith(kIdler, "sync 0", "br $m10"),
              breaks("barrier", kIdler, "before the exit barrier"));
  EXPECT_THAT(failWith(kReceiver, "sans 1", "sans 0"),
              breaks("barrier", kReceiver, "but not the exit barrier"));
  EXPECT_THAT(failWith(kReceiver, "sans 1", kNothing),
              breaks("barrier", kReceiver, "each sans needs a sync 1"));
  EXPECT_THAT(
      failWith(kIdler, "call $m9, 0x4D300", kNothing),
      breaks("barrier", kIdler, "a phase of the program, but tile 274"));
  EXPECT_THAT(failWith(kIdler, "bri 0x4D018", "bri 0"),
              breaks("barrier", kIdler, "it has halted"));
}

TEST(Host, RefusesTilesThatNeverMeetIt) {
  EXPECT_THAT(failAfter([](Package &p) {
                replace(p, kSender, "call $m9, 0x4D100", "call $m9, 0x4D300");
                for (int tile : {kReceiver, kIdler})
                  replace(p, tile, "call $m9, 0x4D100", "call $m9, 0x4D200");
              }),
              HasSubstr("[barrier] every tile waives a barrier"));
  EXPECT_THAT(failAfter([](Package &p) {
                replace(p, kSender, "setzi $m0, 0x50180", "bri 0x4D000");
                replace(p, kSender, "call $m9, 0x4D100", "sync 3");
                for (int tile : {kReceiver, kIdler}) {
                  replace(p, tile, "setzi $m0, 0x50180", "bri 0x4D000");
                  replace(p, tile, "call $m9, 0x4D100", "call $m9, 0x4D200");
                }
              }),
              HasSubstr("[program] the host program never meets the host"));
  EXPECT_THAT(failWith(kIdler, "call $m9, 0x4D100", "bri 0x4D000"),
              breaks("program", kIdler, "has not ended"));
}

TEST(Host, NumbersPhasesByTheirPlaceInTheProgram) {
  // The idler skips a first phase, which the others do not have.
  EXPECT_THAT(failAfter([](Package &p) {
                replace(p, kIdler, "setzi $m8, 0", "bri 0x4C808");
                replace(p, kIdler, "setzi $m9, 2", "sync 3");
              }),
              breaks("entry", kIdler, "does not enter the same phases"));
}

TEST(Host, RefusesWrongPackets) {
  auto refuses = [](StringRef from, StringRef to, StringRef text) {
    EXPECT_THAT(failWith(kReceiver, from, to),
                breaks("packet", kReceiver, text));
  };
  refuses("0xCC04820C", "0xDC04820C", "no known kind");
  refuses("0xCC04820C", "0xCC05820C", "names another tile");
  refuses("0x80008001", "0x00008001", "names another tile");
  refuses("0xCC04820C", "0xCC048400", "has a destination outside");
  refuses("0xCC04820C", "0xC004820C", "do not end with a last read");
  refuses("0x80008001", "0x80008000", "is no close");
  refuses("0x80008006", "0x8000BFE6", "crosses a 4 KiB boundary");
  refuses("0x80008006", "0x80010006", "beyond the pages");
  refuses("0x80048000", "0x80048001", "a write with a destination");
  refuses("0x78B00403", "0x78900403", "a write of 24 bytes is followed by 20");
  refuses("0x40A0000B", "0x40A0000A", "not padded");
  refuses("0x782A0013", "0x784A0013", "a send of two words");
  EXPECT_THAT(failWith(kSender, "0xE000020C", "0xEC00020C"),
              breaks("packet", kSender, "follows the last read"));
  EXPECT_THAT(failWith(kSender, "0xE000020C", "0xE0000200"),
              breaks("packet", kSender, "may have overwritten this header"));
}

TEST(Host, RefusesWrongRows) {
  EXPECT_THAT(failWith(kIdler, "setzi $m8, 0x600", "setzi $m8, 0x601"),
              breaks("host-row", kIdler, "its mux is not on the host"));
  for (StringRef base : {"put 0xA4, $m15", "put 0xA7, $m15"})
    EXPECT_THAT(failWith(kIdler, base, kNothing),
                breaks("host-row", kIdler, "both bases"));
  EXPECT_THAT(failWith(kIdler, "0x782A0013", "0x782A0011"),
              breaks("host-row", kIdler, "in both directions"));
  EXPECT_THAT(failWith(kIdler, "0x782A0013", "0x70200003"),
              breaks("host-row", kIdler, "a sendoff"));
  EXPECT_THAT(failWith(kIdler, "call $m10, 0x4D140", "call $m10, 0x4D144"),
              breaks("host-row", kIdler, ""));
  // The output is sent from 0x4E000.
  EXPECT_THAT(failWith(kReceiver, "0x78B00403", "0x78A9C003"),
              breaks("fetch", kReceiver, "shares an element"));
}

TEST(Host, ProtectsParametersOutsideAnUpload) {
  EXPECT_THAT(failWith(kSender, "call $m9, 0x4D300", "call $m9, 0x4D200"),
              breaks("access", kSender, "0x80000 is not permitted"));
}

TEST(Host, HoldsPacketsToTheirBatch) {
  EXPECT_THAT(
      failAfter([](Package &p) { getRun(p).output.slices[0].pageOffset += 4; }),
      HasSubstr("batch 2: [batch] no packet moves all 24 bytes"));
  EXPECT_THAT(failWith(kReceiver, "call $m9, 0x4D300", "call $m9, 0x4D400"),
              breaks("batch", kReceiver, "it writes in the phase of an input"));
}

TEST(Host, CountsSteps) {
  // The loader makes up a last step, but no other.
  EXPECT_EQ(failAfter([](Package &p) { getRun(p).phases = 5; }), "");
  EXPECT_EQ(failAfter([](Package &p) { getRun(p).phases = 4; }),
            "[steps] call 'run' takes 4 steps, but needs 6");
  EXPECT_THAT(failAfter([](Package &p) {
                getRun(p).phases = 4;
                getRun(p).output = {};
              }),
              breaks("steps", kReceiver, "the call has taken its last"));
  EXPECT_THAT(failAfter([](Package &p) {
                for (int tile : {kSender, kReceiver, kIdler})
                  replace(p, tile, "bri 0x4D018", "bri 0");
              }),
              breaks("steps", kSender, "it has halted"));
}
