//===- InstructionSet.h - Words of the tile processor -----------*- C++ -*-===//
//
// The forms of the supervisor's and the workers' instructions, as generated
// from Worker/InstructionSet.td, and their words and text.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_ISA_INSTRUCTIONSET_H
#define TILE_TARGET_ISA_INSTRUCTIONSET_H

#include "tile/Support/LLVM.h"
#include "tile/Target/ISA/Registers.h"
#include "tile/Target/ISA/Timing.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace tile::ipu {

// TableGen writes an unscoped enum, so the namespace keeps its names in.
namespace detail {
#define GET_Opcode_DECL
#include "tile/Target/ISA/InstructionTables.inc"
} // namespace detail

/// One for each mnemonic: Opcode::F16v4add, Opcode::Ld64step and so on.
using Opcode = detail::Opcode;

StringRef stringifyOpcode(Opcode opcode);
std::optional<Opcode> symbolizeOpcode(StringRef mnemonic);

//===----------------------------------------------------------------------===//
// Forms
//===----------------------------------------------------------------------===//

enum class OperandKind : uint8_t {
  /// An m register, or an aligned pair.
  M,
  M2,
  /// An a register, or an aligned pair or quad.
  A,
  A2,
  A4,
  /// An a register, or its lower or upper half, copied to every lane.
  AB,
  ABL,
  ABU,
  Unsigned,
  Signed,
  /// A multiple of 2^20.
  Top,
  /// The byte address of an instruction.
  Pc,
};

constexpr bool isRegister(OperandKind kind) {
  return kind < OperandKind::Unsigned;
}
constexpr bool isMRegister(OperandKind kind) { return kind < OperandKind::A; }
constexpr bool isARegister(OperandKind kind) {
  return isRegister(kind) && !isMRegister(kind);
}

/// How many consecutive registers an operand names.
constexpr int getNumRegisters(OperandKind kind) {
  if (kind == OperandKind::M2 || kind == OperandKind::A2)
    return 2;
  return kind == OperandKind::A4 ? 4 : isRegister(kind);
}

struct Operand {
  struct BitRange {
    uint8_t low, width;
  };

  OperandKind kind;
  bool read, written;
  /// The most significant part first. Unused parts have no width.
  BitRange field[3];

  /// Whether the field can hold this register number or immediate.
  bool fits(int64_t value) const;
};

enum class Lane : uint8_t { Main, Aux };
enum class Context : uint8_t { Both, Worker, Supervisor };
/// The body of a `rpt` holds only plain instructions.
enum class Class : uint8_t { Plain, Control, System };
/// How well the meaning is known. Forbidden forms are only decoded.
enum class Status : uint8_t { Reliable, Documented, Inferred, Forbidden };

constexpr int kMaxOperands = 5;

struct Form {
  Opcode opcode;
  const char *mnemonic;
  Lane lane;
  /// Whether it may be half of a bundle.
  bool coissue;
  Context context;
  Class klass;
  Status status;
  /// How many of its turns a worker spends on it.
  int slots;
  /// A word has this form if `word & mask == bits`.
  uint32_t bits, mask;
  uint8_t numOperands;
  Operand operands[kMaxOperands];

  /// In assembly order.
  ArrayRef<Operand> getOperands() const { return {operands, numOperands}; }
};

ArrayRef<Form> getForms();
ArrayRef<Form> getForms(Opcode opcode);

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

/// Set in both words of a bundle, and in no other.
constexpr uint32_t kBundleBit = 1u << 31;
constexpr int kMaxRepeatCount = 0xFFFF;
constexpr int kMaxRepeatBundles = 256;
/// The body of a `rpt` starts at a multiple of this.
constexpr uint32_t kBundleBytes = 8;

struct Instruction {
  const Form *form;
  /// For each operand, the number of its first register within its file, or
  /// the immediate as the instruction means it.
  std::array<int32_t, kMaxOperands> values;

  Opcode getOpcode() const { return form->opcode; }
  bool operator==(const Instruction &) const = default;
};

/// A register or an immediate for which a form is still to be chosen.
struct Argument {
  /// An immediate.
  constexpr Argument(int64_t value) : value(value) {}
  constexpr Argument(OperandKind kind, int number)
      : kind(kind), value(number) {}

  std::optional<OperandKind> kind;
  int64_t value;
};

constexpr Argument m(int number) { return {OperandKind::M, number}; }
constexpr Argument a(int number) { return {OperandKind::A, number}; }

/// A form of `opcode` that takes these arguments, if there is one:
/// `select(Opcode::Add, {m(1), m(2), -8})`.
std::optional<Instruction> select(Opcode opcode, ArrayRef<Argument> arguments);

/// The filler of a bundle's unused half.
Instruction getNop(Lane lane);

/// The word, without kBundleBit. Every value must fit its operand.
uint32_t encode(const Instruction &instruction);
/// Ignores kBundleBit.
std::optional<Instruction> decode(uint32_t word);

/// Text such as `ld64step $a0:1, $m15, $m2+=, 1`.
std::string disassemble(const Instruction &instruction);
/// The same, or `.word 0x...` for what is no instruction.
std::string disassemble(uint32_t word);
llvm::Expected<Instruction> parse(StringRef text);

//===----------------------------------------------------------------------===//
// Operands with a meaning of their own
//===----------------------------------------------------------------------===//

enum class AmpType : uint8_t { F16, F8, F32 };

/// The last operand of an AMP instruction, for each phase of a row.
ArrayRef<int> getAmpFlags(AmpType type);

/// The operand of `sync`.
namespace zone {
/// Until the host's words have arrived.
constexpr int kHostData = 0;
/// Until the barriers that `sans` waived have opened.
constexpr int kWaived = 1;
/// Until this tile's workers have exited.
constexpr int kLocal = 2;
constexpr int kAllTiles = 3;
constexpr int kHost = 7;
constexpr int kHostAsMaster = 15;
} // namespace zone

/// The last operand of `f32int`.
enum class Rounding : uint8_t { NearestEven, Up, Down, ToZero, NearestAway };

} // namespace tile::ipu

#endif // TILE_TARGET_ISA_INSTRUCTIONSET_H
