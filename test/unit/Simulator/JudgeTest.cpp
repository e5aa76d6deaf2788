//===- JudgeTest.cpp - The fabric's rules, on rows written by hand --------===//

#include "tile/Simulator/Judge.h"
#include "tile/Support/Json.h"
#include "tile/Target/Machine/Instruction.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <gtest/gtest.h>
#include <random>

using namespace tile;

namespace {
struct Case {
  ExchangePhase problem;
  PhaseRows rows;

  /// The horizon, or the broken rule in brackets.
  std::string judge() const {
    llvm::Expected<Verdict> verdict = judgePhase(problem, rows);
    if (verdict)
      return std::to_string(verdict->horizon);
    std::string message = llvm::toString(verdict.takeError());
    return message.substr(0, message.find(']') + 1);
  }

  Case with(int row, int word, uint32_t value) const {
    Case changed = *this;
    changed.rows[row].words[word] = value;
    return changed;
  }
  Case with(function_ref<void(Case &)> change) const {
    Case changed = *this;
    change(changed);
    return changed;
  }
};
} // namespace

constexpr uint32_t kRow = 0x5C000;

/// Three words from tile 0 to tiles 274 and 1286.
static Case getMulticast() {
  return {{"", 1, {{0, 3, {0x60000}, {{274, 0x80000}, {1286, 0x90000}}}}},
          {{0, kRow, {0x40A00016, 0x784C0003, kReturnWord}},
           {274,
            kRow,
            {0x64000000, 0x64008640, 0x61820000, 0x40A00007, kReturnWord}},
           {1286,
            kRow,
            {0x64000000, 0x64008640, 0x61824000, 0x40A00007, kReturnWord}}}};
}

/// Tiles 0 and 92 send to each other at once, the latter from a moving base.
static Case getDuplex() {
  return {{"",
           2,
           {{92, 200, {0x64000, 0x4000}, {{0, 0x80000}}},
            {92, 8, {0x70000}, {{0, 0x80320}}},
            {0, 52, {0x60000}, {{92, 0x80000}}}}},
          {{0,
            kRow,
            {0x64000004, 0x619A0000, 0x40A00056, 0x7E6C0001, 0x64020640,
             0x64030004, 0x6401C640, 0x40A00038, kReturnWord}},
           {92,
            kRow,
            {0x40A00013, 0x7FE00002, 0x73600002, 0x76700000, 0xF6E00482,
             0x19000000, 0x43F080A7, 0x78EE0002, kReturnWord},
            {0x64000, 0x68000},
            0x80000}}};
}

/// 128 words from tile 0 to the pair of 2 and 3, over the lanes of 0 and 1.
static Case getPaired() {
  return {{"", 1, {{0, 128, {0x50000}, {{2, 0x60000}, {3, 0x60000}}}}},
          {{0, kRow, {0x40A0001E, 0x7FE50005, kReturnWord}},
           {1, kRow, {0x40A0005E, kReturnWord}},
           {2,
            kRow,
            {0x64002000, 0x61A40001, 0x60098000, 0x64022640, 0x61A40000,
             0x40A00006, kReturnWord}},
           {3,
            kRow,
            {0x61AC0001, 0x60098000, 0x61EC0000, 0x40A00006, kReturnWord}}}};
}

/// Tile 0 sends three words to itself and to tile 274, which passes them on to
/// tile 0 again as soon as it may.
static Case getRelay() {
  return {{"",
           1,
           {{0, 3, {0x60000}, {{0, 0x64000}, {274, 0x80000}}},
            {274, 3, {0x80000}, {{0, 0x6400C}}}}},
          {{0,
            kRow,
            {0x6402C000, 0x64008640, 0x40A00018, 0x784C0003, 0x60A19000,
             0x6402C009, 0x64008640, 0x40A00038, kReturnWord}},
           {274,
            kRow,
            {0x64044000, 0x64008640, 0x61820000, 0x40A00007, 0x78500002,
             kReturnWord}}}};
}

TEST(Judge, AcceptsRightRows) {
  EXPECT_EQ(getMulticast().judge(), "61");
  EXPECT_EQ(getDuplex().judge(), "279");
  EXPECT_EQ(getPaired().judge(), "125");
  EXPECT_EQ(getRelay().judge(), "136");
}

TEST(Judge, NamesRulesOfEncoding) {
  Case multicast = getMulticast(), duplex = getDuplex();
  EXPECT_EQ(multicast.with(0, 0, 0x19000000).judge(), "[row]");
  EXPECT_EQ(multicast.with(0, 2, 0x40A00000).judge(), "[row]");
  EXPECT_EQ(multicast.with([](Case &c) { c.rows[0].address += 4; }).judge(),
            "[row]");
  EXPECT_EQ(
      multicast.with([](Case &c) { c.rows[0].words.push_back(0); }).judge(),
      "[row]");
  EXPECT_EQ(duplex.with(1, 3, 0xF6E00482).judge(), "[align]");
  EXPECT_EQ(duplex.with(1, 2, 0x73600001).judge(), "[message]");
  EXPECT_EQ(duplex.with(1, 2, 0x7360000A).judge(), "[message]");
  EXPECT_EQ(duplex.with(1, 4, 0xF6E00002).judge(), "[restart]");
  EXPECT_EQ(duplex.with(1, 2, 0x77EFC002).judge(), "[length]");
  EXPECT_EQ(multicast.with(0, 0, 0x60B20000).judge(), "[start]");
  EXPECT_EQ(duplex.with(1, 4, 0xFEE00482).judge(), "[merge]");
}

TEST(Judge, NamesRulesOfSending) {
  Case multicast = getMulticast(), duplex = getDuplex();
  EXPECT_EQ(getPaired().with(1, 0, 0x40A0005D).judge(), "[lane]");
  EXPECT_EQ(multicast.with(0, 1, 0x784C0001).judge(), "[direction]");
  EXPECT_EQ(multicast.with(0, 1, 0x786C0003).judge(), "[heard]");
  EXPECT_EQ(duplex.with(1, 5, 0x19000001).judge(), "[base]");
  EXPECT_EQ(duplex
                .with([](Case &c) {
                  c.rows[1].words[6] = 0x436080A7;
                  c.rows[1].m6.clear();
                })
                .judge(),
            "[base]");
  EXPECT_EQ(
      multicast.with([](Case &c) { c.rows[0].patches = {{1, {0x786C0003}}}; })
          .judge(),
      "[patch]");
}

TEST(Judge, NamesRulesOfReceiving) {
  Case multicast = getMulticast(), paired = getPaired();
  EXPECT_EQ(multicast.with(1, 0, 0x64000640).judge(), "[mux]");
  EXPECT_EQ(multicast.with(1, 1, 0x40A00002).judge(), "[mux]");
  EXPECT_EQ(multicast.with(0, 0, 0x40A00017).judge(), "[window]");
  EXPECT_EQ(paired.with([](Case &c) { c.rows[3].words = c.rows[2].words; })
                .with(3, 0, 0x64002002)
                .judge(),
            "[leader]");
  EXPECT_EQ(paired.with(3, 0, 0x61AC0002).judge(), "[format]");
  EXPECT_EQ(paired.with(3, 1, 0x40A00001).judge(), "[pointer]");
  EXPECT_EQ(multicast.with(1, 2, 0x61720000).judge(), "[pointer]");
  EXPECT_EQ(paired
                .with([](Case &c) {
                  std::vector<uint32_t> &words = c.rows[3].words;
                  words.insert(words.begin(), {0x64000000, 0x64000640});
                })
                .judge(),
            "[spacing]");
}

TEST(Judge, NamesRulesOfMemory) {
  Case multicast = getMulticast(), duplex = getDuplex();
  EXPECT_EQ(multicast.with(0, 1, 0x78400003).judge(), "[range]");
  EXPECT_EQ(multicast.with(1, 2, 0x61839FFF).judge(), "[range]");
  EXPECT_EQ(duplex.with(0, 3, 0x7E704001).judge(), "[element]");
  EXPECT_EQ(
      multicast.with([](Case &c) { c.rows[0].address = 0x5FFC0; }).judge(),
      "[fetch]");
  EXPECT_EQ(multicast.with(1, 2, 0x61817400).judge(), "[fetch]");
  EXPECT_EQ(getRelay().with(0, 4, 0x60A18100).judge(), "[loopback]");
  EXPECT_EQ(multicast.with(1, 3, 0x40A00006).judge(), "[drain]");
  EXPECT_EQ(duplex.with(1, 6, 0x40A0000C).with(1, 7, 0x78E00002).judge(),
            "[data]");
  EXPECT_EQ(duplex.with([](Case &c) { c.rows[1].m6.pop_back(); }).judge(),
            "[data]");
}

/// Only a longer wait before the return leaves a row right.
static bool isHarmless(const ExchangeRow &row, size_t word, uint32_t value) {
  std::optional<Instruction> before = decode(row.words[word]),
                             after = decode(value);
  return word + 2 == row.words.size() && before && after &&
         before->opcode == Opcode::Delay && after->opcode == Opcode::Delay &&
         after->cycles > before->cycles;
}

TEST(Judge, CatchesSeededCorruption) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (const Case &right :
       {getMulticast(), getDuplex(), getPaired(), getRelay()}) {
    for (int trial = 0; trial < 100; ++trial) {
      size_t index = random() % right.rows.size();
      const ExchangeRow &row = right.rows[index];
      size_t word = random() % row.words.size();
      uint32_t value = row.words[word] ^ 1U << random() % 32;
      EXPECT_EQ(right.with(index, word, value).judge().front() != '[',
                isHarmless(row, word, value))
          << "tile " << row.tile << " word " << word << " " << value;
    }
    for (int trial = 0; trial < 20; ++trial) {
      Case moved = right;
      Transfer &transfer =
          moved.problem.transfers[random() % moved.problem.transfers.size()];
      (trial % 2 ? transfer.address.first : transfer.destinations[0].address) +=
          4 + 4 * (random() % 64);
      EXPECT_EQ(moved.judge(), "[data]");

      // Two delays keep any sendpicp aligned.
      Case late = right;
      std::vector<uint32_t> &words = late.rows[0].words;
      words.insert(words.begin(),
                   {0x40A00000, uint32_t(0x40A00000 + random() % 100)});
      EXPECT_EQ(late.judge().front(), '[');
    }
  }
}

TEST(Judge, AgreesWithTheSharedVectors) {
  const char *shared = std::getenv("TILE_SHARED_DIR");
  std::string directory = std::string(shared ? shared : "") + "/c600/vectors/";
  auto file = llvm::MemoryBuffer::getFile(directory + "index.json");
  if (!file)
    GTEST_SKIP() << "there is no " << directory;
  Json index = cantFail(parseJson((*file)->getBuffer()));

  for (std::string group : {"valid", "invalid"}) {
    for (const Json &vector : index.at(group)) {
      std::string stem =
          directory + group + "/" + vector.at("name").get<std::string>();
      SCOPED_TRACE(stem);
      auto find = [&](const char *suffix) {
        return stem + suffix +
               (llvm::sys::fs::exists(stem + suffix) ? "" : ".gz");
      };
      llvm::Expected<Report> report = judgeRowsFile(
          find(".rows.json"), find(".problem.json"), llvm::nulls());
      std::string outcome =
          report ? "horizon " + std::to_string(report->phases[0].horizon) + "."
                 : llvm::toString(report.takeError());
      std::string wanted =
          group == "valid" ? "horizon " + vector.at("horizon").dump() + "."
                           : "[" + vector.at("rule").get<std::string>() + "]";
      EXPECT_NE(outcome.find(wanted), std::string::npos) << outcome;
    }
  }
}
