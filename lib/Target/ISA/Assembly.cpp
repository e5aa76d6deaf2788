//===- Assembly.cpp - Instructions as text --------------------------------===//

#include "tile/Support/Error.h"
#include "tile/Target/ISA/InstructionSet.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace tile;
using namespace tile::ipu;

static std::string printRegister(OperandKind kind, int number) {
  std::string text = (isMRegister(kind) ? "$m" : "$a") + std::to_string(number);
  if (int count = getNumRegisters(kind); count > 1)
    return text + ":" + std::to_string(number + count - 1);
  if (kind == OperandKind::AB)
    return text + ":B";
  if (kind == OperandKind::ABL)
    return text + ":BL";
  return kind == OperandKind::ABU ? text + ":BU" : text;
}

static std::string printImmediate(OperandKind kind, int32_t value) {
  if (kind == OperandKind::Top || kind == OperandKind::Pc || value > 0xFFF)
    return "0x" + llvm::utohexstr(static_cast<uint32_t>(value), true);
  return std::to_string(value);
}

std::string ipu::disassemble(const Instruction &instruction) {
  StringRef mnemonic = instruction.form->mnemonic;
  bool steps = mnemonic.ends_with("step") || mnemonic.ends_with("pace");
  SmallVector<std::string, kMaxOperands> texts;
  for (auto [operand, value] :
       llvm::zip(instruction.form->getOperands(), instruction.values)) {
    texts.push_back(isRegister(operand.kind)
                        ? printRegister(operand.kind, value)
                        : printImmediate(operand.kind, value));
    if (steps && operand.read && operand.written)
      texts.back() += "+=";
  }
  return (mnemonic + " " + llvm::join(texts, ", ")).str();
}

std::string ipu::disassemble(uint32_t word) {
  if (std::optional<Instruction> instruction = decode(word))
    return disassemble(*instruction);
  return llvm::formatv(".word {0:x8}", word);
}

static std::optional<Argument> parseArgument(StringRef text) {
  text = text.trim();
  if (int64_t value; !text.getAsInteger(0, value))
    return value;
  text.consume_back("+=");
  int number;
  if (text.size() < 2 || text.drop_front(2).consumeInteger(10, number))
    return std::nullopt;
  if (number < 0 || number >= kNumRegisters)
    return std::nullopt;
  using enum OperandKind;
  for (OperandKind kind : {M, M2, A, A2, A4, AB, ABL, ABU})
    if (text == printRegister(kind, number))
      return Argument(kind, number);
  return std::nullopt;
}

llvm::Expected<Instruction> ipu::parse(StringRef text) {
  auto [mnemonic, rest] = text.trim().split(' ');
  std::optional<Opcode> opcode = symbolizeOpcode(mnemonic);
  if (!opcode)
    return makeError("unknown mnemonic '{0}'", mnemonic);
  SmallVector<Argument, kMaxOperands> arguments;
  for (StringRef part : llvm::split(rest, ',')) {
    std::optional<Argument> argument = parseArgument(part);
    if (!argument)
      return makeError("'{0}' is neither a register nor a number", part.trim());
    arguments.push_back(*argument);
  }
  if (std::optional<Instruction> instruction = select(*opcode, arguments))
    return *instruction;
  return makeError("no form of '{0}' takes '{1}'", mnemonic, rest.trim());
}
