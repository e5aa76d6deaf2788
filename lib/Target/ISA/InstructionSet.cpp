//===- InstructionSet.cpp - Words of the tile processor -------------------===//

#include "tile/Target/ISA/InstructionSet.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <vector>

using namespace tile;
using namespace tile::ipu;

namespace {
using enum Opcode;
#define GET_kForms_IMPL
#include "tile/Target/ISA/InstructionTables.inc"

constexpr int kTopShift = 20;
constexpr int kPcShift = 2;
} // namespace

ArrayRef<Form> ipu::getForms() { return kForms; }

ArrayRef<Form> ipu::getForms(Opcode opcode) {
  auto forms = lookUpForms(opcode);
  return {forms.begin(), forms.end()};
}

StringRef ipu::stringifyOpcode(Opcode opcode) {
  return getForms(opcode).front().mnemonic;
}

std::optional<Opcode> ipu::symbolizeOpcode(StringRef mnemonic) {
  for (const Form &form : kForms)
    if (mnemonic == form.mnemonic)
      return form.opcode;
  return std::nullopt;
}

static unsigned getWidth(const Operand &operand) {
  unsigned width = 0;
  for (Operand::BitRange part : operand.field)
    width += part.width;
  return width;
}

/// How many low bits of a value its field leaves out.
static int getShift(OperandKind kind) {
  if (kind == OperandKind::Top)
    return kTopShift;
  return kind == OperandKind::Pc ? kPcShift : 0;
}

bool Operand::fits(int64_t value) const {
  unsigned width = getWidth(*this);
  if (isRegister(kind))
    return llvm::isUIntN(width, value) && value % getNumRegisters(kind) == 0;
  if (kind == OperandKind::Signed)
    return llvm::isIntN(width, value);
  if (kind == OperandKind::Top && llvm::isInt<32>(value))
    value = static_cast<uint32_t>(value);
  int shift = getShift(kind);
  return llvm::isUIntN(width + shift, value) && value % (1 << shift) == 0;
}

std::optional<Instruction> ipu::select(Opcode opcode,
                                       ArrayRef<Argument> arguments) {
  auto takes = [](const Operand &operand, const Argument &argument) {
    bool sameKind = argument.kind ? operand.kind == *argument.kind
                                  : !isRegister(operand.kind);
    return sameKind && operand.fits(argument.value);
  };
  for (const Form &form : getForms(opcode)) {
    if (!llvm::equal(form.getOperands(), arguments, takes))
      continue;
    Instruction instruction{&form, {}};
    for (auto [value, argument] : llvm::zip(instruction.values, arguments))
      value = static_cast<int32_t>(argument.value);
    return instruction;
  }
  return std::nullopt;
}

Instruction ipu::getNop(Lane lane) {
  // Not m15 or a15, in which the other half may be discarding a result.
  return *select(Opcode::Setzi, {lane == Lane::Main ? m(14) : a(13), 0});
}

uint32_t ipu::encode(const Instruction &instruction) {
  uint32_t word = instruction.form->bits;
  for (auto [operand, value] :
       llvm::zip(instruction.form->getOperands(), instruction.values)) {
    assert(operand.fits(value) && "the value does not fit its field");
    uint32_t rest = static_cast<uint32_t>(value) >> getShift(operand.kind);
    for (Operand::BitRange part : llvm::reverse(operand.field)) {
      word |= (rest & llvm::maskTrailingOnes<uint32_t>(part.width)) << part.low;
      rest >>= part.width;
    }
  }
  return word;
}

static int32_t extract(const Operand &operand, uint32_t word) {
  uint32_t value = 0;
  for (Operand::BitRange part : operand.field)
    value = value << part.width |
            (word >> part.low & llvm::maskTrailingOnes<uint32_t>(part.width));
  if (operand.kind == OperandKind::Signed)
    return llvm::SignExtend32(value, getWidth(operand));
  return static_cast<int32_t>(value << getShift(operand.kind));
}

/// The forms that agree with `word` in bits 30 to 24, which hold no operand.
static ArrayRef<const Form *> getCandidates(uint32_t word) {
  static const auto byMajor = [] {
    std::array<std::vector<const Form *>, 128> table;
    for (const Form &form : kForms)
      table[form.bits >> 24].push_back(&form);
    return table;
  }();
  return byMajor[(word & ~kBundleBit) >> 24];
}

std::optional<Instruction> ipu::decode(uint32_t word) {
  for (const Form *form : getCandidates(word)) {
    if ((word & form->mask) != form->bits)
      continue;
    Instruction instruction{form, {}};
    for (auto [operand, value] :
         llvm::zip(form->getOperands(), instruction.values)) {
      value = extract(operand, word);
      if (!operand.fits(value))
        return std::nullopt;
    }
    return instruction;
  }
  return std::nullopt;
}
