//===- InstructionTest.cpp - Instruction words and the row builder --------===//

#include "tile/Target/Machine/TimedRow.h"

#include "tile/Support/Json.h"

#include "Properties/Generators.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "gmock/gmock.h"

using namespace tile;
using enum ReceiveRegister;
using testing::ElementsAre;
using testing::HasSubstr;

static std::vector<uint32_t> getWords(const TimedRow &row) {
  return llvm::cantFail(assembleRow(row, 0, 0x5C000, 1)).words;
}

static std::string getFailure(const TimedRow &row) {
  return llvm::toString(buildRow(row).takeError());
}

/// Runs `words` and returns the events that they hold.
static TimedRow getEvents(ArrayRef<uint32_t> words) {
  TimedRow row;
  while (!words.empty()) {
    Instruction each = decode(words).value();
    words = words.drop_front(each.getNumWords());
    if (each.opcode == Opcode::Send)
      row.messages.push_back({row.duration,
                              0,
                              {each.address * (each.paired ? 8 : 4)},
                              each.directions,
                              each.paired});
    if (each.directions != 0 || each.opcode == Opcode::SendPic)
      row.messages.back().items += each.cycles;
    for (const std::optional<Control> &control : {each.xpic, each.pic})
      if (control)
        row.controls.push_back(
            {row.duration + int32_t(each.getControlDelay()), *control});
    row.duration += each.cycles;
  }
  return row;
}

/// Returns the file `name` of the fabric's test vectors, or nothing.
static std::string readVector(StringRef name) {
  const char *shared = std::getenv("TILE_SHARED_DIR");
  auto file = llvm::MemoryBuffer::getFile(llvm::Twine(shared ? shared : "") +
                                          "/c600/vectors/" + name);
  return file ? (*file)->getBuffer().str() : "";
}

/// Parses a row of hexadecimal words, less the entry's `sync`.
static std::vector<uint32_t> parseWords(const Json &text) {
  StringRef rest = *getText(text);
  rest.consume_front("41800003 ");
  std::vector<uint32_t> words;
  for (StringRef word : llvm::split(rest, ' '))
    words.push_back(std::stoul(word.str(), nullptr, 16));
  return words;
}

TEST(Instruction, DecodesSendPicP) {
  EXPECT_EQ(
      decode({0xF54A0109, 0x19015000}),
      (Instruction{Opcode::SendPicP, 1, false, 43, 0x14021,
                   Control{Mux, kNeutralMux}, Control{Pointer, 0x15000}}));
  EXPECT_EQ(decode({0xF54A0109}), std::nullopt);
  EXPECT_EQ(decode({0x41800003}), std::nullopt);
}

RC_GTEST_PROP(Instruction, EncodesWhatItDecodes, ()) {
  // Every word of these ranges is an instruction.
  auto [base, freeBits] = test::pickOne<std::pair<uint32_t, int>>(
      {{0x40A00000, 19}, {0x60000000, 27}, {0x70000000, 28}, {0xF0000000, 28}});
  std::vector<uint32_t> words = {
      base | uint32_t(test::pick(0, (1 << freeBits) - 1)),
      uint32_t(test::pick(0, UINT32_MAX))};
  std::optional<Instruction> instruction = decode(words);
  RC_ASSERT(instruction.has_value());
  words.resize(instruction->getNumWords());
  RC_ASSERT(encodeRow(*instruction) == words);
  RC_ASSERT(llvm::toString(verify(*instruction)) == "");
}

TEST(Instruction, RefusesWhatItCannotEncode) {
  EXPECT_EQ(llvm::toString(verify(Instruction{Opcode::Send, 1, false, 65})),
            "send lasts 1 to 64 cycles, not 65");
  EXPECT_EQ(llvm::toString(verify(Instruction{Opcode::Delay, 1, false, 5})),
            "delay has no room for these operands");
}

TEST(RowBuilder, MergesControlsAndSwitchesBase) {
  TimedRow row{
      {{20, 200, {0}, 2}, {233, 8, {0x70000}, 2}},
      {{220, false}},
      {{113, {Mux, 0}}, {165, {Mux, kNeutralMux}}, {165, {Pointer, 0}}},
      241};
  EXPECT_THAT(getWords(row), ElementsAre(0x40A00013, 0x7FE00002, 0x73600002,
                                         0x76700000, 0xF6E00482, 0x19000000,
                                         0x43F080A7, 0x78EE0002, kReturnWord));
}

TEST(RowBuilder, AlignsSendPicPAndPatchesIt) {
  TimedRow row{{{0, 20, {0x60000, 0x100}, 1}},
               {},
               {{10, {Mux, 4}}, {10, {Pointer, 0x20000}}},
               20};
  ExchangeRow built = llvm::cantFail(assembleRow(row, 0, 0x5C000, 2));
  EXPECT_THAT(built.words, ElementsAre(0x78EC0001, 0x70000001, 0xF14C0049,
                                       0x00120000, kReturnWord));
  EXPECT_THAT(built.patches,
              ElementsAre(RowPatch{0, {0x78EC0001, 0x78EC0201}},
                          RowPatch{2, {0xF14C0049, 0xF14C0249}}));
}

TEST(RowBuilder, KeepsLongWaitsAndMessages) {
  TimedRow row{{{600000, kMaxMessageItems, {0x80000}, 3, true}},
               {},
               {{5000, {PairMux, 7}}, {5300, {Format, 1}}, {604148, {Mux, 3}}},
               700000};
  EXPECT_EQ(getEvents(getWords(row)), row);
}

TEST(RowBuilder, RefusesEventsThatCollide) {
  TimedMessage message{10, 5, {0x60000}, 1};
  for (int32_t time : {10, 11})
    EXPECT_THAT(getFailure({{message}, {}, {{time, {Mux, 0}}}, 20}),
                HasSubstr("meets the start of the message at 10"));
  EXPECT_THAT(getFailure({{message, message}, {}, {}, 20}),
              HasSubstr("busy until 15"));
  EXPECT_THAT(getFailure({{}, {{0, false}}, {{13, {Mux, 0}}}, 20}),
              HasSubstr("no instruction is free for the control at 13"));
  EXPECT_THAT(getFailure({{}, {{0, true}}, {}, 20}), HasSubstr("reads m6"));
  EXPECT_THAT(getFailure({{}, {}, {{5, {Mux, 0}}, {5, {Format, 1}}}, 20}),
              HasSubstr("only a mux and a pointer"));
  EXPECT_THAT(
      getFailure(
          {{}, {}, {{1, {Mux, 0}}, {2, {Mux, 1}}, {2, {Pointer, 1}}}, 9}),
      HasSubstr("cannot be aligned"));
  EXPECT_THAT(getFailure({{}, {}, {{21, {Mux, 0}}}, 20}),
              HasSubstr("after the return"));
}

TEST(RowBuilder, ReproducesTheVendorsRows) {
  std::string text = readVector("sdk-rows.json");
  if (text.empty())
    GTEST_SKIP() << "the shared test vectors are absent";
  const Json sdk = llvm::cantFail(parseJson(text));

  const Json &four = sdk.at("four_receives");
  TimedRow row{.duration = four.at("duration").get<int32_t>()};
  for (auto [name, target] : {std::pair("mux", Mux), {"pointer", Pointer}})
    for (auto [time, value] :
         llvm::zip_equal(four.at(name + std::string("_times")),
                         four.at(name + std::string("_values"))))
      row.controls.push_back(
          {time.get<int32_t>(), {target, value.get<uint32_t>()}});
  std::ranges::sort(row.controls, {}, [](const TimedControl &each) {
    return std::pair(each.time, each.control.target);
  });
  EXPECT_EQ(getEvents(parseWords(four.at("row"))), row);
  EXPECT_EQ(getWords(row), parseWords(four.at("row")));

  std::vector<std::vector<uint32_t>> rows;
  for (const Json &entry : sdk.at("paired").at("rows"))
    rows.push_back(parseWords(entry));
  for (const Json &each : sdk.at("templates"))
    for (StringRef key : {"sender_row", "receiver_row"})
      rows.push_back(parseWords(each.at(key)));
  EXPECT_EQ(rows.size(), 11U);
  for (const std::vector<uint32_t> &words : rows)
    EXPECT_EQ(getWords(getEvents(words)), words);
}

TEST(Routes, MatchTheRecordedOnes) {
  std::string text = readVector("routes.tsv");
  if (text.empty())
    GTEST_SKIP() << "the shared test vectors are absent";
  std::istringstream lines(StringRef(text).split('\n').second.str());
  int sender, receiver, from, to, direction, toMux, toStore, leads, count = 0;
  for (; lines >> sender >> receiver >> from >> to >> direction >> toMux >>
         toStore >> leads;
       ++count) {
    ASSERT_EQ(toPhysical(sender), from);
    ASSERT_EQ(toPhysical(receiver), to);
    ASSERT_EQ(getRoute(from, to).direction, direction);
    ASSERT_EQ(getRoute(from, to).toMux, toMux);
    ASSERT_EQ(toMux + getStoreLag(to), toStore);
    ASSERT_EQ(toMux < getRoute(from, to ^ 2).toMux, leads == 1);
  }
  EXPECT_EQ(count, int(StringRef(text).count('\n')) - 1);
}
