//===- Instruction.cpp - The instruction words of exchange rows -----------===//

#include "tile/Target/Machine/Instruction.h"

#include "tile/Support/Error.h"

#include <array>

using namespace tile;

namespace {

/// The bits high:low of a word.
struct Field {
  int high, low;

  constexpr uint32_t getMax() const { return (2U << (high - low)) - 1; }
  constexpr uint32_t read(uint32_t word) const {
    return word >> low & getMax();
  }
  constexpr uint32_t place(uint32_t value) const {
    return (value & getMax()) << low;
  }
};

constexpr Field kDelayCount{18, 0}, kDelayPicCount{25, 19},
    kDelayXpicCount{25, 14}, kSendCount{26, 21}, kSendOffHighCount{19, 14};
constexpr Field kAddress{20, 3}, kDelta{13, 3}, kPaired{2, 2},
    kDirections{1, 0};
constexpr Field kPicValue{17, 0}, kXpicValue{12, 0};
constexpr Field kDelayPicTarget{18, 18}, kDelayXpicTarget{13, 13},
    kSendPicTarget{19, 18}, kSendPicPTarget{27, 27};
constexpr Field kSecondWordTarget{31, 31}, kSecondWordValue{30, 18};

struct Form {
  StringRef mnemonic;
  /// A word has this form if `word & mask` is `base`.
  uint32_t base, mask;
  uint32_t minCycles, maxCycles;
};

/// In the order of Opcode.
constexpr std::array<Form, 10> kForms = {{
    {"delay", 0x40A00000, 0xFFF80000, 1, 1 << 19},
    {"delaypic", 0x60000000, 0xFC000000, 1, 128},
    {"delayxpic", 0x64000000, 0xFC000000, 1, 4096},
    {"send", 0x78000000, 0xF8000000, 1, 64},
    {"sendoff", 0x70000000, 0xF8100000, 1, 4096},
    {"sendpic", 0x70100000, 0xF8100000, 1, 64},
    {"sendpicp", 0xF0000000, 0xF0000000, 1, 64},
    {"base m6", 0x436080A7, ~0U, kBaseWriteCycles, kBaseWriteCycles},
    {"base 0", 0x43F080A7, ~0U, kBaseWriteCycles, kBaseWriteCycles},
    {"return", kReturnWord, ~0U, 0, 0},
}};

/// An instruction's one or two words.
using Words = std::array<uint32_t, 2>;

} // namespace

static const Form &getForm(Opcode opcode) { return kForms[size_t(opcode)]; }

StringRef tile::getMnemonic(Opcode opcode) { return getForm(opcode).mnemonic; }

uint32_t tile::getMaxCycles(Opcode opcode) { return getForm(opcode).maxCycles; }

/// Encodes what fits of each field.
static Words getWords(const Instruction &instruction) {
  uint32_t base = getForm(instruction.opcode).base;
  uint32_t count = instruction.cycles - 1;
  uint32_t sctl = kPaired.place(instruction.paired) |
                  kDirections.place(instruction.directions);
  uint32_t send =
      kSendCount.place(count) | kAddress.place(instruction.address) | sctl;
  Control xpic = instruction.xpic.value_or(Control());
  Control pic = instruction.pic.value_or(Control());
  // The low bit of a register's number chooses it within its stream.
  uint32_t xpicTarget = uint32_t(xpic.target), picTarget = uint32_t(pic.target);

  switch (instruction.opcode) {
  case Opcode::Delay:
    return {base | kDelayCount.place(count)};
  case Opcode::DelayPic:
    return {base | kDelayPicCount.place(count) |
            kDelayPicTarget.place(picTarget) | kPicValue.place(pic.value)};
  case Opcode::DelayXpic:
    return {base | kDelayXpicCount.place(count) |
            kDelayXpicTarget.place(xpicTarget) | kXpicValue.place(xpic.value)};
  case Opcode::Send:
    return {base | send};
  case Opcode::SendOff:
    return {base | kSendCount.place(count) |
            kSendOffHighCount.place(count >> 6) |
            kDelta.place(instruction.address) | sctl};
  case Opcode::SendPic: {
    Control control = instruction.xpic ? xpic : pic;
    return {base | kSendCount.place(count) |
            kSendPicTarget.place(uint32_t(control.target)) |
            kPicValue.place(control.value)};
  }
  case Opcode::SendPicP:
    return {base | kSendPicPTarget.place(picTarget) | send,
            kSecondWordTarget.place(xpicTarget) |
                kSecondWordValue.place(xpic.value) |
                kPicValue.place(pic.value)};
  case Opcode::BaseFromM6:
  case Opcode::BaseFromZero:
  case Opcode::Return:
    return {base};
  }
  llvm_unreachable("unknown opcode");
}

llvm::Error tile::verify(const Instruction &instruction) {
  const Form &form = getForm(instruction.opcode);
  if (instruction.cycles < form.minCycles ||
      instruction.cycles > form.maxCycles)
    return makeError("{0} lasts {1} to {2} cycles, not {3}", form.mnemonic,
                     form.minCycles, form.maxCycles, instruction.cycles);
  if (decode(getWords(instruction)) != instruction)
    return makeError("{0} has no room for these operands", form.mnemonic);
  return llvm::Error::success();
}

void tile::encode(const Instruction &instruction,
                  std::vector<uint32_t> &words) {
  Words encoded = getWords(instruction);
  words.push_back(encoded[0]);
  if (instruction.getNumWords() == 2)
    words.push_back(encoded[1]);
}

std::vector<uint32_t> tile::encodeRow(ArrayRef<Instruction> instructions) {
  std::vector<uint32_t> words;
  words.reserve(instructions.size());
  for (const Instruction &instruction : instructions)
    encode(instruction, words);
  return words;
}

static Control makeXpic(bool toPairMux, uint32_t value) {
  return {toPairMux ? ReceiveRegister::PairMux : ReceiveRegister::Mux, value};
}

static Control makePic(bool toFormat, uint32_t value) {
  return {toFormat ? ReceiveRegister::Format : ReceiveRegister::Pointer, value};
}

static void decodeSend(uint32_t word, Field address, Instruction &result) {
  result.cycles = kSendCount.read(word) + 1;
  result.address = address.read(word);
  result.paired = kPaired.read(word);
  result.directions = kDirections.read(word);
}

std::optional<Instruction> tile::decode(ArrayRef<uint32_t> words) {
  if (words.empty())
    return std::nullopt;
  uint32_t word = words[0];
  const auto *form = llvm::find_if(kForms, [&](const Form &form) {
    return (word & form.mask) == form.base;
  });
  if (form == kForms.end())
    return std::nullopt;

  Instruction result;
  result.opcode = Opcode(form - kForms.begin());
  switch (result.opcode) {
  case Opcode::Delay:
    result.cycles = kDelayCount.read(word) + 1;
    break;
  case Opcode::DelayPic:
    result.cycles = kDelayPicCount.read(word) + 1;
    result.pic = makePic(kDelayPicTarget.read(word), kPicValue.read(word));
    break;
  case Opcode::DelayXpic:
    result.cycles = kDelayXpicCount.read(word) + 1;
    result.xpic = makeXpic(kDelayXpicTarget.read(word), kXpicValue.read(word));
    break;
  case Opcode::Send:
    decodeSend(word, kAddress, result);
    break;
  case Opcode::SendOff:
    decodeSend(word, kDelta, result);
    result.cycles += kSendOffHighCount.read(word) << 6;
    break;
  case Opcode::SendPic: {
    result.cycles = kSendCount.read(word) + 1;
    auto target = ReceiveRegister(kSendPicTarget.read(word));
    (isXpic(target) ? result.xpic : result.pic) =
        Control{target, kPicValue.read(word)};
    break;
  }
  case Opcode::SendPicP:
    if (words.size() < 2)
      return std::nullopt;
    decodeSend(word, kAddress, result);
    result.xpic = makeXpic(kSecondWordTarget.read(words[1]),
                           kSecondWordValue.read(words[1]));
    result.pic = makePic(kSendPicPTarget.read(word), kPicValue.read(words[1]));
    break;
  case Opcode::BaseFromM6:
  case Opcode::BaseFromZero:
  case Opcode::Return:
    result.cycles = form->maxCycles;
    break;
  }
  return result;
}
