//===- ScalarBody.h - What a generic kernel computes per point --*- C++ -*-===//

#ifndef TILE_TARGET_SCALARBODY_H
#define TILE_TARGET_SCALARBODY_H

#include "tile/Target/ScalarType.h"

#include "llvm/Support/Error.h"

#include <compare>
#include <string>
#include <vector>

namespace tile {

enum class ScalarOp : uint8_t {
#define TILE_SCALAR_OP(Name, mnemonic, signature, slow) Name,
#include "tile/Target/ScalarOps.def"
};

/// The op's name in MLIR's arith or math dialect, such as "addf". A comparison
/// has its predicate appended, as in "cmpf_olt".
StringRef stringifyScalarOp(ScalarOp op);
std::optional<ScalarOp> symbolizeScalarOp(StringRef mnemonic);
/// Whether the op is priced as a division or transcendental.
bool isSlow(ScalarOp op);

/// A value is the number of the instruction that defines it.
using ScalarValue = int;

struct ScalarInstruction {
  ScalarOp op;
  ScalarType type;
  SmallVector<ScalarValue, 3> operands;
  /// See ScalarOps.def. A float constant holds the bits of an F32.
  int64_t immediate = 0;

  std::strong_ordering operator<=>(const ScalarInstruction &) const = default;
};

/// A value that is carried through the reduction loops.
struct ScalarAccumulator {
  /// A constant.
  ScalarValue initial;
  /// What the accumulator holds in the next iteration.
  ScalarValue next;

  std::strong_ordering operator<=>(const ScalarAccumulator &) const = default;
};

/// Straight-line SSA code on the card's scalar types. No operation traps.
struct ScalarBody {
  std::vector<ScalarInstruction> instructions;
  SmallVector<ScalarAccumulator, 2> accumulators;
  /// What is stored: this value, as of the last iteration of the reduction.
  /// Instructions that no accumulator needs run, and are priced, only then.
  ScalarValue result = 0;

  ScalarValue constantInt(ScalarType type, int64_t value);
  /// Rounds `value` to `type`.
  ScalarValue constantFloat(ScalarType type, double value);
  /// The current element of an operand. Operand 0 is the output.
  ScalarValue load(ScalarType type, int operand);
  /// The element of an operand that lies `offset`, an integer of any type, past
  /// its current one; 0 if that is outside the operand's size.
  ScalarValue gather(ScalarType type, int operand, ScalarValue offset);
  /// The I32 index of a loop. Parallel loops are numbered first.
  ScalarValue loopIndex(int loop);
  /// An I32 that the call passes in a register.
  ScalarValue scalar(int number);
  /// Adds an accumulator, and returns what it holds as an iteration starts.
  ScalarValue accumulator(ScalarValue initial);
  /// Sets the next value of what `accumulator()` returned.
  void update(ScalarValue accumulator, ScalarValue next);
  /// Any other operation, whose result has the given type.
  ScalarValue apply(ScalarOp op, ScalarType type,
                    ArrayRef<ScalarValue> operands);

  ScalarType getType(ScalarValue value) const {
    return instructions[value].type;
  }

  /// Checks that values are defined before their uses, and their types.
  llvm::Error verify() const;

  /// One line, such as `%0 = load.f16 1; %1 = mulf.f16 %0 %0; store %1`.
  std::string str() const;
  /// Reads what `str()` writes, and verifies it.
  static llvm::Expected<ScalarBody> parse(StringRef text);

  std::strong_ordering operator<=>(const ScalarBody &) const = default;
};

} // namespace tile

#endif // TILE_TARGET_SCALARBODY_H
