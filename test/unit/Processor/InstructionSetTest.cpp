//===- InstructionSetTest.cpp - Forms, words and text ---------------------===//

#include "tile/Target/ISA/InstructionSet.h"

#include "tile/Support/Json.h"

#include "Properties/Generators.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "gmock/gmock.h"

using namespace tile;
using namespace tile::ipu;

/// The text of a file of ../shared/c600, if that folder exists.
static std::optional<std::string> readShared(const llvm::Twine &name) {
  const char *folder = std::getenv("TILE_SHARED_DIR");
  auto file = llvm::MemoryBuffer::getFile((folder ? folder : "") +
                                          ("/c600/" + name).str());
  return file ? std::optional((*file)->getBuffer().str()) : std::nullopt;
}

TEST(InstructionSet, NoTwoFormsShareAWord) {
  for (const Form &x : getForms())
    for (const Form &y : ArrayRef(getForms().begin(), &x))
      if (((x.bits ^ y.bits) & x.mask & y.mask) == 0)
        ADD_FAILURE() << x.mnemonic << " overlaps " << y.mnemonic;
}

/// What the bits of `word` in the field of `operand` mean, read one by one.
static int32_t readField(const Operand &operand, uint32_t word) {
  std::optional<int64_t> value;
  for (auto [low, width] : operand.field)
    for (int bit = low + width - 1; bit >= low; --bit) {
      int64_t digit = word >> bit & 1;
      value = value                                 ? 2 * *value + digit
              : operand.kind == OperandKind::Signed ? -digit
                                                    : digit;
    }
  return value.value_or(0) * (operand.kind == OperandKind::Top  ? 1 << 20
                              : operand.kind == OperandKind::Pc ? 4
                                                                : 1);
}

RC_GTEST_PROP(InstructionSet, WordsAndTextOfEveryFormRoundTrip, ()) {
  uint32_t noise = test::pick(0, UINT32_MAX);
  for (const Form &form : getForms()) {
    uint32_t word = form.bits | (noise & ~form.mask & ~kBundleBit);
    Instruction expected{&form, {}};
    bool isAligned = true;
    for (auto [operand, value] :
         llvm::zip(form.getOperands(), expected.values)) {
      value = readField(operand, word);
      isAligned &= !isRegister(operand.kind) ||
                   value % getNumRegisters(operand.kind) == 0;
    }
    std::optional<Instruction> decoded = decode(word | (noise & kBundleBit));
    RC_ASSERT(decoded.has_value() == isAligned);
    if (!decoded)
      continue;
    std::string text = disassemble(expected);
    RC_ASSERT(disassemble(*decoded) == text);
    RC_ASSERT(encode(expected) == word);
    // Several forms may take the same operands.
    Instruction parsed{};
    RC_ASSERT(toString(parse(text).moveInto(parsed)) == "");
    RC_ASSERT(parsed.getOpcode() == form.opcode);
    RC_ASSERT(parsed.values == expected.values);
  }
}

RC_GTEST_PROP(InstructionSet, NoFormCutsAnImmediateShort, ()) {
  // Fields end at powers of two.
  int64_t number = (test::pickOne<int64_t>({1, -1}) << test::pick(0, 33)) +
                   test::pickOne({0, -1, 1, -4});
  for (const Form &form : getForms()) {
    SmallVector<Argument> arguments;
    for (const Operand &operand : form.getOperands())
      arguments.push_back(isRegister(operand.kind) ? Argument(operand.kind, 0)
                                                   : number);
    std::optional<Instruction> selected = select(form.opcode, arguments);
    if (!selected)
      continue;
    for (const Operand &operand : selected->form->getOperands())
      if (!isRegister(operand.kind)) {
        int32_t held = readField(operand, encode(*selected));
        RC_ASSERT(number == held || number == uint32_t(held));
      }
  }
}

TEST(InstructionSet, SelectsAFormThatFits) {
  auto word = [](Opcode opcode, ArrayRef<Argument> arguments) {
    std::optional<Instruction> instruction = select(opcode, arguments);
    return instruction ? encode(*instruction) : 0;
  };
  EXPECT_EQ(word(Opcode::Add, {m(1), m(2), -8}), 0x2221FFF8U);
  EXPECT_EQ(word(Opcode::Add, {m(1), m(2), 0xFFF8}), 0x2021FFF8U);
  EXPECT_EQ(word(Opcode::Or, {m(1), m(2), 0xFFF00000}), 0x4221CFFFU);
  EXPECT_EQ(word(Opcode::Sans, {1}), 0x40C00001U);
  EXPECT_EQ(word(Opcode::Add, {m(1), m(2), 0x10000}), 0U);
  EXPECT_EQ(word(Opcode::Add, {m(1), a(2), 1}), 0U);
  EXPECT_EQ(word(Opcode::Add, {m(1), m(2)}), 0U);
  EXPECT_EQ(word(Opcode::Bri, {0x4C002}), 0U);
  EXPECT_EQ(word(Opcode::F16v8acc, {{OperandKind::A4, 2}}), 0U);
}

TEST(InstructionSet, ExplainsBadText) {
  auto error = [](StringRef text) { return toString(parse(text).takeError()); };
  EXPECT_EQ(error("div $m1, $m2"), "unknown mnemonic 'div'");
  EXPECT_EQ(error("br m1"), "'m1' is neither a register nor a number");
  EXPECT_EQ(error("br $a1"), "no form of 'br' takes '$a1'");
  EXPECT_EQ(disassemble(0x7FFFFFFF), ".word 0x7fffffff");
}

TEST(InstructionSet, GivesTheSharedEncodings) {
  std::optional<std::string> table = readShared("code-vectors/encodings.tsv");
  if (!table)
    GTEST_SKIP() << "no shared folder";
  size_t numLines = 0;
  for (StringRef line : llvm::split(StringRef(*table).rtrim(), '\n')) {
    if (line.starts_with("#"))
      continue;
    auto [text, rest] = line.split('\t');
    uint32_t word = 0;
    ASSERT_FALSE(rest.consumeInteger(0, word));
    EXPECT_EQ(disassemble(word), text.str());
    ++numLines;
  }
  EXPECT_GT(numLines, getForms().size());
}

/// A form in the notation of isa.json.
static Json toJson(const Form &form) {
  auto name = [](auto value, std::initializer_list<const char *> names) {
    return names.begin()[static_cast<int>(value)];
  };
  Json::array_t args;
  for (const Operand &operand : form.getOperands()) {
    SmallVector<std::string> parts;
    for (auto [low, width] : operand.field)
      if (width)
        parts.push_back(llvm::formatv("{0}:{1}", low + width - 1, int{low}));
    args.push_back(llvm::join_items(
        " ",
        !operand.written ? "r"
        : operand.read   ? "x"
                         : "w",
        name(operand.kind, {"m", "m2", "a", "a2", "a4", "a:B", "a:BL", "a:BU",
                            "u", "s", "top", "pc"}),
        llvm::join(parts, ",")));
  }
  Json json = {
      {"op", form.mnemonic},
      {"bits", llvm::formatv("{0:X8}", form.bits).str()},
      {"mask", llvm::formatv("{0:X8}", form.mask).str()},
      {"args", std::move(args)},
      {"lane", name(form.lane, {"main", "aux"})},
      {"coissue", form.coissue},
      {"context", name(form.context, {"both", "worker", "supervisor"})},
      {"status", name(form.status, {"R", "D", "I", "forbidden"})}};
  if (form.klass != Class::Plain)
    json["class"] = form.klass == Class::Control ? "control" : "system";
  if (form.slots != 1)
    json["slots"] = form.slots;
  return json;
}

TEST(InstructionSet, MatchesTheSharedTable) {
  std::optional<std::string> text = readShared("isa.json");
  if (!text)
    GTEST_SKIP() << "no shared folder";
  Json json = llvm::cantFail(parseJson(*text));
  const Json &theirs = json.at("forms");
  // The table leaves out `sans`, with the rest of exchange.
  EXPECT_EQ(getForms().size(), theirs.size() + 1);
  for (const Form &form : getForms())
    if (Json ours = toJson(form); form.opcode != Opcode::Sans)
      EXPECT_EQ(llvm::count(theirs, ours), 1) << ours;

  const Json &flags = json.at("amp_flags");
  for (auto [key, type] :
       {std::pair("f16", AmpType::F16), std::pair("f8", AmpType::F8),
        std::pair("f32", AmpType::F32)})
    EXPECT_EQ(flags.at(key), Json(getAmpFlags(type)));
}
