//===- ProcessorTest.cpp - Meanings, cycles, rules and stops --------------===//

#include "tile/Simulator/Processor/Processor.h"

#include "tile/Target/ISA/InstructionSet.h"
#include "tile/Target/Machine/Machine.h"
#include "llvm/ADT/StringExtras.h"
#include "gmock/gmock.h"

#include <cstring>
#include <random>

using namespace tile;
using namespace tile::processor;
using testing::ElementsAre;

constexpr uint32_t kSupervisor = 0x4C100, kWorker = 0x4D000;
constexpr uint32_t kData = 0x60000, kBanked = 0x80000;
constexpr int64_t kLimit = 10'000'000;

namespace {

class OneTile : public testing::Test {
protected:
  /// Lines hold an instruction, or a bundle of two with ';' between them.
  void assemble(uint32_t address, StringRef lines) {
    for (StringRef line : llvm::split(lines.trim(), '\n'))
      for (StringRef text : llvm::split(line, ';')) {
        uint32_t word = ipu::encode(llvm::cantFail(ipu::parse(text)));
        write(address, line.contains(';') ? word | ipu::kBundleBit : word);
        address += 4;
      }
  }

  template <typename T>
  void write(uint32_t address, T value) {
    std::memcpy(&sram[address - kSramBegin], &value, sizeof(T));
  }

  template <typename T = uint32_t>
  T read(uint32_t address) {
    T value;
    std::memcpy(&value, &sram[address - kSramBegin], sizeof(T));
    return value;
  }

  void startSupervisor(StringRef lines) {
    assemble(kSupervisor, lines);
    processor.setRegister(0, kWorker);
    processor.setRegister(1, kData);
    processor.setRegister(10, kSramBegin);
    processor.start(kSupervisor, 0);
  }

  /// The cycles, or the fault.
  std::string call(const llvm::Twine &lines) {
    startSupervisor((lines + "\nbr $m10").str());
    Stop stop = processor.run(kSramBegin, kLimit);
    return stop.kind == Stop::Kind::Return ? std::to_string(stop.cycle)
                                           : processor.getFault().str();
  }

  /// Runs `lines` on six workers, with kData in m13.
  std::string launch(const llvm::Twine &lines) {
    assemble(kWorker, (lines + "\nexitz $m15").str());
    return call("runall $m0, $m1, 0\nsync 2");
  }

  /// What `lines` leave in a0:1, given a2:3 and a4:5.
  uint64_t compute(const llvm::Twine &lines, uint64_t x, uint64_t y = 0) {
    write(kData, x);
    write(kData + 8, y);
    launch("ld64 $a0:1, $m13, $m15, 3\nld64 $a2:3, $m13, $m15, 0\n"
           "ld64 $a4:5, $m13, $m15, 1\n" +
           lines + "\nst64 $a0:1, $m13, $m15, 2");
    return read<uint64_t>(kData + 16);
  }

  std::vector<uint8_t> sram = std::vector<uint8_t>(kSramEnd - kSramBegin);
  Processor processor{sram.data(), Mode::Fast, /*onCard=*/true};
};

} // namespace

static std::string getRule(StringRef fault) {
  return fault.split(']').first.drop_front().str();
}

TEST_F(OneTile, TimesTheSupervisor) {
  EXPECT_EQ(call("setzi $m2, 1"), "7");
  EXPECT_EQ(call("setzi $m2, 1\nsetzi $m3, 1"), "8");
  EXPECT_EQ(call("setzi $m2, 1\nadd $m3, $m2, 1"), "14");
  EXPECT_EQ(call("put 80, $m1"), "13");
}

TEST_F(OneTile, TimesWorkers) {
  EXPECT_EQ(launch("setzi $m0, 0"), std::to_string(19 + 6 * 2));
  EXPECT_EQ(launch("f32ln $a0, $a15"), std::to_string(19 + 6 * 7));
  EXPECT_EQ(
      launch("rpt 100, 0; setzi $a13, 0\nsetzi $m14, 0; f32div $a0, $a1, $a2"),
      std::to_string(19 + 6 * 302));
  // The second bundle straddles 8 bytes, after an instruction of two slots.
  EXPECT_EQ(launch("get $m0, 1\nsetzi $m14, 0; setzi $a13, 0"),
            std::to_string(19 + 6 * 5));
}

TEST_F(OneTile, BothHalvesOfABundleReadFirst) {
  EXPECT_EQ(
      compute("ld64 $a2:3, $m13, $m15, 1; or64 $a0:1, $a2:3, $a2:3", 5, 6), 5U);
}

TEST_F(OneTile, DotProductsAreAsInPlainMode) {
  constexpr uint32_t kOther = 0x68000, kSums = 0x6C000, kElementBytes = 0x4000;
  // Each worker has its own pointers, controls and count in kSums.
  assemble(kWorker, R"(
      ld32 $m0, $m13, $m15, 0
      ld32 $m1, $m13, $m15, 1
      ld32 $a0, $m13, $m15, 2
      ld32 $m2, $m13, $m15, 3
      uput 2, $a0
      setzi $a0, 8
      uput 1, $a0
      ld2x64pace $a0:1, $a2:3, $m0:1+=, $m15, 0
      rpt $m2, 0; setzi $a13, 0
      ld2x64pace $a0:1, $a2:3, $m0:1+=, $m15, 0; f16v4cmac $a0:1, $a2:3
      f32v2gina $a4:5, $a14:15, 0
      uget $a6, 0
      st32 $m0, $m13, $m15, 0
      st32 $m1, $m13, $m15, 1
      st32 $a6, $m13, $m15, 2
      st64 $a0:1, $m13, $m15, 2
      st64 $a2:3, $m13, $m15, 3
      st64 $a4:5, $m13, $m15, 4
      exitz $m15)");
  std::mt19937 random(1);
  auto check = [&](uint32_t second, uint32_t controls, uint16_t oddOne) {
    for (uint32_t address = kData; address < kSums; address += 2)
      write<uint16_t>(address, random() % 0x7C00 | (random() & 0x8000));
    write(kData + 80, oddOne);
    for (uint32_t n = 0; n < kNumWorkers; ++n)
      write(kSums + 40 * n,
            std::array{kData + 64 * n, second + 8 * n, controls, 30 + n % 3});
    std::vector<uint8_t> before = sram, after[2];
    std::string outcomes[2];
    for (Mode mode : {Mode::Plain, Mode::Fast}) {
      llvm::copy(before, sram.begin());
      processor.setMode(mode);
      outcomes[int(mode)] = call("setzi $m1, " + llvm::Twine(kSums) +
                                 "\nrunall $m0, $m1, 10\nsync 2");
      after[int(mode)] = sram;
    }
    EXPECT_EQ(outcomes[0], outcomes[1]);
    EXPECT_TRUE(after[0] == after[1]);
    return outcomes[1];
  };
  constexpr uint16_t kInfinity = 0x7C00;
  std::string cycles = check(kOther, 0, 1);
  EXPECT_THAT(cycles, testing::MatchesRegex("[0-9]+"));
  EXPECT_EQ(check(kOther, 0, kInfinity), cycles);
  EXPECT_EQ(getRule(check(kOther, ipu::csr::kInvalid, kInfinity)), "float");
  EXPECT_EQ(getRule(check(kData - 128, 0, 1)), "conflict");
  EXPECT_EQ(getRule(check(kSramEnd - 128, 0, 1)), "range");
  EXPECT_EQ(check(kOther - 128, 0, 1), cycles);
  EXPECT_EQ(getRule(check(kSramBegin + kElementBytes - 128, 0, 1)), "fetch");
}

TEST_F(OneTile, WorkersTakeTurns) {
  // Each loads before any has stored, so five additions in six are lost.
  launch(
      "setzi $m14, 0\nrpt 10, 2\nld32 $m0, $m13, $m15, 0; setzi $a13, 0\n"
      "add $m0, $m0, 1; setzi $a13, 0\nst32 $m0, $m13, $m15, 0; setzi $a13, 0");
  EXPECT_EQ(read(kData), 10U);
}

TEST_F(OneTile, HalvesSaturateAndInfinityIsNan) {
  // 65504 + 65504, 1 + 2^-11 (a tie), infinity + 1, and two subnormals.
  EXPECT_EQ(compute("f16v4add $a0:1, $a2:3, $a4:5", 0x0001'7C00'3C00'7BFF,
                    0x0002'3C00'1000'7BFF),
            0x0003'7E00'3C00'7BFFU);
}

TEST_F(OneTile, SinglesOverflowAndHaveNoSubnormals) {
  EXPECT_EQ(compute("f32v2mul $a0:1, $a2:3, $a4:5", 0x80800000'7F000000,
                    0x3F000000'40000000),
            0x80000000'7F800000U);
}

TEST_F(OneTile, CastsToFp8AndCountsWhatSaturates) {
  // 1, -1.0625 (a tie), 240, 248; 2^-10, -2^-12, NaN, -1000.
  EXPECT_EQ(compute("setzi $a0, 2\nuput 9, $a0\nor64 $a0:1, $a2:3, $a2:3\n"
                    "or64 $a2:3, $a4:5, $a4:5\nf16v8tof8 $a0:1, $a0:3",
                    0x5BC0'5B80'BC40'3C00, 0xE3D0'7E00'8C00'1400),
            0xFF'80'00'01'7F'7F'C0'40U);
  EXPECT_EQ(processor.getCounters().saturated, 2 * kNumWorkers);
}

TEST_F(OneTile, AmpSumsAPhaseExactly) {
  // Unit 0 has the weights 2^15, 2^-14, -2^15 and 0, which a double cannot add.
  write<uint64_t>(kBanked, 0x0000'F800'0400'7800);
  call(
      "setzi $m2, 4\nput 2, $m2\nsetzi $m2, 0x80000\nput 80, $m2\nld64putcs 0");
  EXPECT_EQ(compute("setzi $a0, 8\nuput 1, $a0\n"
                    "f16v4hihov4amp $a0:1, $a2:3, $a14:15, 12\n"
                    "f32v2gina $a0:1, $a14:15, 0",
                    0x0000'7800'0400'7800),
            std::bit_cast<uint32_t>(0x1p-28F));
  EXPECT_EQ(processor.getCounters().amp, kNumWorkers);
}

TEST_F(OneTile, SaysWhoBrokeARuleAndWhen) {
  EXPECT_EQ(launch("ld64 $a0:1, $m13, $m15, 0\nsetzi $m0, 4\n"
                   "ld64 $a0:1, $m13, $m0, 0"),
            "[align] cycle 18, W0 at 0x4d008: 8 bytes at 0x60004");
  EXPECT_EQ(call("trap 3"), "[trap] cycle 0, S at 0x4c100: trap 3");
}

TEST_F(OneTile, EnforcesEveryRule) {
  std::pair<const char *, const char *> workers[] = {
      {"bundle", "setzi $a0, 0; setzi $m0, 0"},
      {"bundle", "ld32 $a0, $m13, $m15, 0; setzi $a0, 0"},
      {"context", "sync 2"},
      {"forbidden", "urand32 $a0"},
      {"operand", "shl $m0, $m0, 32"},
      {"operand", "ld32step $m0, $m13, $m0+=, 1"},
      {"operand", "f16v4hihov4amp $a0:1, $a2:3, $a4:5, 0"},
      {"rpt", "rpt 1, 0"},
      {"rpt", "setzi $m0, 0\nrpt 1, 0\nsetzi $m0, 0"},
      {"range", "ld32 $m0, $m15, $m15, 0"},
      {"interleave", "ld128 $a0:3, $m13, $m15, 0"},
      {"conflict", "tapack $m0:1, $m13, $m13, $m13\nld2x64pace $a0:1, $a2:3, "
                   "$m0:1+=, $m15, 0"},
      {"fetch", "setzi $m0, 0x4c000\nld32 $m0, $m0, $m15, 0"},
      {"pc", "bri 0x80000"},
      {"csr", "put 0, $m0"},
      {"float", "setzi $a0, 2\nuput 2, $a0\nf32oox $a0, $a15"},
      {"limit", "bri 0x4d000"}};
  for (auto [rule, lines] : workers)
    EXPECT_EQ(getRule(launch(lines)), rule) << lines;

  assemble(kWorker, "bri 0x4d000");
  EXPECT_EQ(getRule(call("run $m0, $m15, 0")), "launch");
  EXPECT_EQ(getRule(call("setzi $m2, 4\nrun $m0, $m15, 0\nput 2, $m2")),
            "weights");
  write(kWorker, 0x7FFFFFFF);
  EXPECT_EQ(getRule(call("bri 0x4d000")), "unknown");
}

TEST_F(OneTile, RunsCodeThatWasJustWritten) {
  write(kData, ipu::encode(llvm::cantFail(ipu::parse("setzi $m5, 2"))));
  call("setzi $m3, 0x4c10c\nld32 $m2, $m1, $m15, 0\nst32 $m2, $m3, $m15, "
       "0\nsetzi $m5, 1");
  EXPECT_EQ(processor.getRegister(5), 2U);
}

TEST_F(OneTile, RestrictsStoresInEveryMode) {
  llvm::AddressRanges permitted;
  permitted.insert({kData, kData + 804});
  processor.restrictStores(&permitted);
  auto fill = [&](int count) {
    return launch("setzi $m0, 0\nrpt " + llvm::Twine(count) +
                  ", 0\nst64step $a0:1, $m13, $m0+=, 1; setzi $a13, 0");
  };
  for (Mode mode : {Mode::Plain, Mode::Fast, Mode::TimingOnly}) {
    processor.setMode(mode);
    EXPECT_EQ(fill(100), std::to_string(19 + 6 * 103));
    EXPECT_EQ(fill(101),
              "[access] cycle 618, W0 at 0x4d008: a store of 8 bytes "
              "at 0x60320 is not permitted");
  }
}

TEST_F(OneTile, CopiesAtOnceAsItWouldWordByWord) {
  llvm::AddressRanges permitted;
  permitted.insert({kData, kData + 4096});
  processor.restrictStores(&permitted);
  auto copy = [&](Mode mode, uint32_t from, uint32_t to, int trips) {
    for (uint32_t word = 0; word < 1024; ++word)
      write(kData + 4 * word, word + 1);
    processor.setMode(mode);
    processor.setRegister(2, from);
    processor.setRegister(3, to);
    processor.setRegister(4, trips - 1);
    std::string outcome =
        call("ld32step $m5, $m15, $m2+=, 1\nst32step $m5, $m15, $m3+=, 1\n"
             "brnzdec $m4, " +
             llvm::Twine(kSupervisor));
    for (int number : {2, 3, 4, 5})
      outcome += " " + std::to_string(processor.getRegister(number));
    return std::pair(outcome, sram);
  };
  // Apart, overlapping either way, and running out of each kind of memory.
  for (auto [from, to] : {std::pair(kData, kData + 2048),
                          {kData, kData + 8},
                          {kData + 8, kData},
                          {kData, kData + 4000},
                          {kSramEnd - 40, kData}})
    for (int trips : {1, 2, 3, 100})
      EXPECT_TRUE(copy(Mode::Fast, from, to, trips) ==
                  copy(Mode::Plain, from, to, trips))
          << from << " to " << to << " in " << trips;
}

TEST_F(OneTile, TimingOnlySkipsLongLoops) {
  // Slot by slot, these 10^11 bundles would not end.
  std::string body;
  for (int i = 0; i < ipu::kMaxRepeatBundles; ++i)
    body += "st64 $a0:1, $m13, $m15, 0; f16v4add $a0:1, $a0:1, $a0:1\n";
  assemble(kWorker,
           "setzi $m0, 999\nsetzi $m1, 65535\nsetzi $m14, 0\nrpt $m1, 255\n" +
               body + "brnzdec $m0, 0x4d00c\nexitz $m15");
  processor.setMode(Mode::TimingOnly);
  startSupervisor("runall $m0, $m1, 0\nsync 2\nbr $m10");
  EXPECT_EQ(processor.run(kSramBegin, INT64_MAX).cycle,
            19 + 6 * (4 + 1000 * (2 + int64_t{65535} * 256)));
  EXPECT_EQ(read(kData), 0U);
}

TEST_F(OneTile, ReportsAccesses) {
  std::vector<std::tuple<uint32_t, uint32_t, bool>> seen;
  StringRef lines = "ldz8 $m2, $m1, $m15, 1\nst32 $m2, $m1, $m15, 1";
  call(lines);
  processor.observeAccesses(
      [&](auto... access) { seen.emplace_back(access...); });
  call(lines);
  EXPECT_THAT(seen, ElementsAre(std::tuple(kData + 1, 1, false),
                                std::tuple(kData + 4, 4, true)));
}

TEST_F(OneTile, TellsInputsFromOtherRegisters) {
  call("add $m2, $m1, 1\nadd $m3, $m2, $m3");
  Dataflow dataflow = processor.takeDataflow();
  EXPECT_EQ(dataflow.inputs, 0b100'0000'1010U);
  EXPECT_EQ(dataflow.outputs, 0b1100U);
  EXPECT_EQ(processor.takeDataflow().outputs, 0U);
}

TEST_F(OneTile, StopsWhereTheCardMustAct) {
  assemble(kWorker, "sort8 $m2, $m2\nbr $m9");
  startSupervisor("put 160, $m1\nsans 1\nsync 3\ncall $m9, 0x4d000\nbri 0");
  auto next = [&] {
    Stop stop = processor.run(kSupervisor + 16, kLimit);
    return std::tuple(stop.kind, stop.cycle, stop.operand, stop.value);
  };
  using enum Stop::Kind;
  EXPECT_EQ(next(), std::tuple(Put, 0, 160, kData));
  EXPECT_EQ(next(), std::tuple(Sans, 7, 1, 0));
  EXPECT_EQ(next(), std::tuple(Sync, 8, 3, 0));
  processor.start(processor.getPc(), 100);
  EXPECT_EQ(next(), std::tuple(Call, 100, kWorker, kSupervisor + 16));
  EXPECT_EQ(processor.getCycle(), 106);
  EXPECT_EQ(next(), std::tuple(Return, 113, 0, 0));
  EXPECT_EQ(next(), std::tuple(Halt, 119, 0, 0));
  EXPECT_EQ(processor.getControlRegister(160), kData);
  EXPECT_EQ(processor.getCounters().inferred, 1);
}

TEST_F(OneTile, HasNoExchangeOffACard) {
  processor = Processor(sram.data(), Mode::Fast, /*onCard=*/false);
  EXPECT_EQ(getRule(call("sans 1")), "unknown");
  EXPECT_EQ(getRule(call("sync 3")), "forbidden");
  EXPECT_EQ(getRule(call("put 160, $m1")), "csr");
  EXPECT_EQ(getRule(call("bri 0")), "pc");
}
