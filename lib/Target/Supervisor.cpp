//===- Supervisor.cpp - Supervisor instructions ---------------------------===//

#include "tile/Target/Supervisor.h"

#include "llvm/Support/MathExtras.h"

#include <cassert>

using namespace tile::supervisor;

namespace {
/// Where an opcode keeps its fields. A register field at bit 0 is absent.
struct Format {
  Opcode opcode;
  uint32_t base;
  int regBit, sourceBit, deltaBit;
  int valueBits;
  /// The word holds the value divided by this.
  int valueUnit;

  static constexpr uint32_t place(uint32_t reg, int bit) {
    return bit == 0 ? 0 : (reg & 15) << bit;
  }
  static constexpr int extract(uint32_t word, int bit) {
    return bit == 0 ? 0 : word >> bit & 15;
  }
  constexpr uint32_t getValueMask() const { return (1U << valueBits) - 1; }
  constexpr uint32_t getFieldMask() const {
    return place(15, regBit) | place(15, sourceBit) | place(15, deltaBit) |
           getValueMask();
  }
};
} // namespace

/// In the order of Opcode.
static constexpr Format kFormats[] = {
    {Opcode::Setzi, 0x19000000, 20, 0, 0, 20, 1},
    {Opcode::Add, 0x22000000, 16, 20, 0, 16, 1},
    {Opcode::Shl, 0x4200A000, 16, 20, 0, 12, 1},
    {Opcode::Ld32, 0x01000000, 16, 20, 12, 12, 1},
    {Opcode::St32, 0x4F000000, 16, 20, 12, 12, 1},
    {Opcode::Call, 0x18000000, 20, 0, 0, 20, 4},
    {Opcode::Br, 0x43000000, 20, 0, 0, 0, 1},
    {Opcode::Brz, 0x13000000, 20, 0, 0, 20, 4},
    {Opcode::Put, 0x43008000, 20, 0, 0, 8, 1},
    {Opcode::Sync, 0x41800000, 0, 0, 0, 8, 1},
    {Opcode::Sans, 0x40C00000, 0, 0, 0, 0, 1}};

/// Encodes `instruction`, cutting each field to its width.
static uint32_t pack(const Instruction &instruction) {
  const Format &format = kFormats[static_cast<int>(instruction.opcode)];
  return format.base | Format::place(instruction.reg, format.regBit) |
         Format::place(instruction.source, format.sourceBit) |
         Format::place(instruction.delta, format.deltaBit) |
         (instruction.value / format.valueUnit & format.getValueMask());
}

bool tile::supervisor::isEncodable(const Instruction &instruction) {
  return decode(pack(instruction)) == instruction;
}

uint32_t tile::supervisor::encode(const Instruction &instruction) {
  assert(isEncodable(instruction) && "a field does not fit the word");
  return pack(instruction);
}

std::optional<Instruction> tile::supervisor::decode(uint32_t word) {
  for (const Format &format : kFormats) {
    if ((word & ~format.getFieldMask()) != format.base)
      continue;
    int32_t value = (word & format.getValueMask()) * format.valueUnit;
    if (format.opcode == Opcode::Add)
      value = llvm::SignExtend32<16>(value);
    return Instruction{format.opcode, Format::extract(word, format.regBit),
                       value, Format::extract(word, format.sourceBit),
                       Format::extract(word, format.deltaBit)};
  }
  return std::nullopt;
}
