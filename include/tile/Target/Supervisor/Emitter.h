//===- Emitter.h - Supervisor words and their cycles ------------*- C++ -*-===//

#ifndef TILE_TARGET_SUPERVISOR_EMITTER_H
#define TILE_TARGET_SUPERVISOR_EMITTER_H

#include "tile/Target/ISA/InstructionSet.h"

#include <vector>

namespace tile::supervisor {

using ipu::Opcode;

constexpr ipu::Argument kZero = ipu::m(ipu::kZeroRegister);
/// What a conditional branch adds if it is taken.
constexpr int kTakenBranchCycles = ipu::kBranchCycles - 1;

/// Encodes instructions from an address on, and counts the cycles of a
/// supervisor that runs each of them once and takes no conditional branch.
class Emitter {
public:
  explicit Emitter(uint32_t address) : begin(address) {}

  /// Some form of `opcode` must take `arguments`.
  void emit(Opcode opcode, ArrayRef<ipu::Argument> arguments);
  /// Adds words that are encoded already. They count no cycles.
  void append(ArrayRef<uint32_t> more) {
    words.insert(words.end(), more.begin(), more.end());
  }
  /// Makes the branch at `address`, whose last argument is its target, go to
  /// the next instruction that is emitted.
  void land(uint32_t address);
  /// Counts cycles that pass in other code.
  void wait(int64_t cycles) { clock += cycles; }

  /// Of the next instruction.
  uint32_t getAddress() const { return begin + 4 * words.size(); }
  int64_t getCycles() const { return clock; }
  ArrayRef<uint32_t> getWords() const { return words; }

private:
  uint32_t begin;
  std::vector<uint32_t> words;
  int64_t clock = 0;
  /// From when on each register can be read without a stall.
  std::array<int64_t, ipu::kNumRegisters> readyAt = {};
};

} // namespace tile::supervisor

#endif // TILE_TARGET_SUPERVISOR_EMITTER_H
