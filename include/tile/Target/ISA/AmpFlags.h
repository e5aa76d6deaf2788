//===- AmpFlags.h - The phase flags of the matrix unit ----------*- C++ -*-===//
//
// The last operand of an AMP instruction says which phase of a row it is. No
// public source has the numbers, so kernels are generated with assumed ones and
// a package records which it has.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_ISA_AMPFLAGS_H
#define TILE_TARGET_ISA_AMPFLAGS_H

#include "tile/Target/ISA/InstructionSet.h"

#include <vector>

namespace tile::ipu {

/// Nothing, unless `opcode` is one of the matrix unit.
std::optional<AmpType> getAmpType(Opcode opcode);

/// The flags of each phase. By default they are the assumed ones.
struct AmpFlags {
  std::vector<int> f16 = getAmpFlags(AmpType::F16).vec();
  std::vector<int> f8 = getAmpFlags(AmpType::F8).vec();
  std::vector<int> f32 = getAmpFlags(AmpType::F32).vec();

  ArrayRef<int> get(AmpType type) const;
  /// Nothing, unless it is an AMP instruction with one of these flags.
  std::optional<int> findPhase(const Instruction &instruction) const;
  /// Makes an AMP instruction that of `phase`.
  void setPhase(Instruction &instruction, int phase) const;

  /// Checks that each phase has flags of its own, which an instruction can
  /// hold.
  llvm::Error verify() const;

  bool operator==(const AmpFlags &) const = default;
};

} // namespace tile::ipu

#endif // TILE_TARGET_ISA_AMPFLAGS_H
