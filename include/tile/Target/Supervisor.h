//===- Supervisor.h - Supervisor instructions and the runtime ---*- C++ -*-===//
//
// A tile's supervisor program calls kernels and exchange rows. It starts at the
// tile's entry point with only m11 and m15 set, and is made of these sequences:
//
//   kernel   setzi m2..m9 to the operands' addresses, in the kernel's order;
//            call m10, ENTRY
//   patch    setzi m2, SITES; setzi m3, VALUES; setzi m4, COUNT;
//            call m10, kPatchRoutine
//   active   put INCOMING_BASE; put OUTGOING_BASE (from m6, if the row has a
//            moving base); call m7, kWorkerBarrier; put 1 in INCOMING_DCOUNT;
//            sync 3; call m10, ROW
//   idle     sans; sync 1; call m10, ROW     (a row of only a return)
//   end      call m10, kExitRoutine
//
// Kernels and the patch routine leave m0 to m9 undefined. The worker barrier
// and rows change only their link register. Every tile enters every phase.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_SUPERVISOR_H
#define TILE_TARGET_SUPERVISOR_H

#include "tile/Target/Machine.h"

#include <optional>

namespace tile::supervisor {

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

constexpr int kNumRegisters = 16;
/// Operands go in m2 to m9.
constexpr int kFirstOperandRegister = 2;
constexpr int kMovingBaseRegister = 6;
constexpr int kBarrierLinkRegister = 7;
constexpr int kLinkRegister = 10;
constexpr int kStackRegister = 11;
constexpr int kZeroRegister = 15;

/// The control registers that `put` writes.
constexpr int kIncomingBase = 0xA4;
constexpr int kIncomingCount = 0xA6;
constexpr int kOutgoingBase = 0xA7;

/// The zones of `sync`.
constexpr int kIdleZone = 1;
constexpr int kExchangeZone = 3;

//===----------------------------------------------------------------------===//
// The runtime
//===----------------------------------------------------------------------===//

/// The runtime's routines are called through the words below the entry point.
constexpr uint32_t kWorkerBarrier = kSramBegin;
/// For i below COUNT, stores word i of VALUES at the address in word i of
/// SITES. Both tables lie in segments of rows.
constexpr uint32_t kPatchRoutine = kSramBegin + 4;
constexpr uint32_t kExitRoutine = kSramBegin + 8;

/// The stack grows down from here, and is all that `st32` may write.
constexpr uint32_t kStackEnd = kRuntimeStateEnd;
constexpr uint32_t kStackBegin = kRuntimeStateBegin;

/// The price of the patch routine, which hands long tables to the workers.
constexpr int64_t getPatchCycles(int64_t words) {
  return words < 24 ? 102 + 31 * words : 234 + 9 * words;
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

enum class Opcode : uint8_t {
  /// reg = value, of 20 bits.
  Setzi,
  /// reg = source + value, of 16 signed bits.
  Add,
  /// reg = source << value.
  Shl,
  /// reg = the word at source + delta + 4 * value, for a value of 12 bits.
  Ld32,
  /// Stores reg where Ld32 would load it.
  St32,
  /// reg = the next instruction's address; jumps to the address `value`.
  Call,
  /// Jumps to the address in reg.
  Br,
  /// Jumps to the address `value` if reg is zero.
  Brz,
  /// The control register `value` = reg.
  Put,
  /// Waits for all tiles in the zone `value`.
  Sync,
  /// Declares the tile idle in the next phase.
  Sans
};

/// Fields that the opcode does not use are zero.
struct Instruction {
  Opcode opcode = Opcode::Sans;
  int reg = 0;
  int32_t value = 0;
  int source = 0;
  int delta = 0;

  bool operator==(const Instruction &) const = default;
};

constexpr Instruction setzi(int reg, int32_t value) {
  return {Opcode::Setzi, reg, value};
}
constexpr Instruction add(int reg, int source, int32_t value) {
  return {Opcode::Add, reg, value, source};
}
constexpr Instruction ld32(int reg, int base, int32_t wordOffset) {
  return {Opcode::Ld32, reg, wordOffset, base, kZeroRegister};
}
constexpr Instruction st32(int reg, int base, int32_t wordOffset) {
  return {Opcode::St32, reg, wordOffset, base, kZeroRegister};
}
constexpr Instruction call(int link, int32_t address) {
  return {Opcode::Call, link, address};
}
constexpr Instruction br(int reg) { return {Opcode::Br, reg}; }
constexpr Instruction brz(int reg, int32_t address) {
  return {Opcode::Brz, reg, address};
}
constexpr Instruction put(int control, int reg) {
  return {Opcode::Put, reg, control};
}
constexpr Instruction sync(int zone) { return {Opcode::Sync, 0, zone}; }
constexpr Instruction sans() { return {Opcode::Sans}; }

/// Whether every field of `instruction` fits its word.
bool isEncodable(const Instruction &instruction);
/// `instruction` must be encodable.
uint32_t encode(const Instruction &instruction);
/// Returns nothing if `word` is not a supervisor instruction.
std::optional<Instruction> decode(uint32_t word);

} // namespace tile::supervisor

#endif // TILE_TARGET_SUPERVISOR_H
