//===- CompiledKernel.h - Machine code, and how to call it ------*- C++ -*-===//

#ifndef TILE_TARGET_COSTMODEL_COMPILEDKERNEL_H
#define TILE_TARGET_COSTMODEL_COMPILEDKERNEL_H

#include "tile/Target/CostModel/CycleFormula.h"

#include <string>

namespace tile {

/// What a kernel does with one operand, and where it needs it to lie.
struct OperandRule {
  bool read = false;
  bool written = false;
  /// Of the address that is passed, in bytes.
  int alignment = 1;
  /// Must lie in the interleaved region.
  bool interleaved = false;
  /// May start at the first operand's address. No other overlap with a written
  /// operand is allowed.
  bool inPlace = false;
  /// An operand with which this one may share no memory element, or -1.
  int apartFrom = -1;
  /// Bytes past the operand that are fetched and ignored. They count towards
  /// `apartFrom`.
  int overRead = 0;

  bool operator==(const OperandRule &) const = default;
};

/// A word of code that holds an address within its own kernel.
struct Relocation {
  uint32_t word = 0;
  /// The word holds the address shifted right by this many bits.
  int shift = 0;

  bool operator==(const Relocation &) const = default;
};

/// A kernel serves every size: sizes reach it in a work table.
/// CallingConvention.h says how it is called.
struct CompiledKernel {
  /// What reports call it, such as "gemm_f16". Several kernels may share one.
  std::string label;
  SmallVector<OperandRule, 4> operands;
  /// The length of each worker's block of the work table.
  int numWords = 0;
  /// The pages of spill slots that its workers use.
  int framePages = 0;
  CycleFormula cycles;
  /// As if it lay at address 0, which is its entry. It may lie at any multiple
  /// of 8.
  std::vector<uint32_t> code;
  std::vector<Relocation> relocations;
};

} // namespace tile

#endif // TILE_TARGET_COSTMODEL_COMPILEDKERNEL_H
