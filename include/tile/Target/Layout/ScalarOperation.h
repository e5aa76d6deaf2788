//===- ScalarOperation.h - One step of scalar arithmetic --------*- C++ -*-===//
//
// MLIR's folders take one value at a time, and decline whatever is undefined or
// overflows. The host needs millions of values, and a number for each: integers
// wrap, division by zero gives 0, a shift past the width shifts everything out,
// and a float saturates on its way to an integer.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_LAYOUT_SCALAROPERATION_H
#define TILE_TARGET_LAYOUT_SCALAROPERATION_H

#include "tile/Target/Layout/ScalarType.h"

namespace tile {

/// One value at many points. Integers are held sign-extended, and floats other
/// than f64 as F32.
struct ScalarLanes {
  static constexpr int kCount = 128;
  union {
    int64_t ints[kCount];
    float floats[kCount];
    double doubles[kCount];
  };
};

/// A float's type, or else the width of an integer.
struct LaneType {
  LaneType(ScalarType type);
  explicit LaneType(unsigned width) : width(width) {}

  bool operator==(const LaneType &) const = default;

  std::optional<ScalarType> real;
  unsigned width;
};

/// An op of MLIR's `arith` or `math` dialect, on operands of given types.
class ScalarOperation {
public:
  /// Names are MLIR's. A comparison's predicate follows after a space, as in
  /// "arith.cmpf olt".
  static bool isKnown(StringRef name);
  /// Returns nothing if there is no such op on these types.
  static std::optional<ScalarOperation>
  get(StringRef name, ArrayRef<LaneType> operands, LaneType result);

  /// Sets the first `count` lanes of `result`. Returns whether a finite number
  /// overflowed F16, other than downwards from a mask.
  bool run(ArrayRef<const ScalarLanes *> operands, ScalarLanes &result,
           int count) const;

  struct Definition;

private:
  ScalarOperation(const Definition &definition, LaneType from, LaneType to)
      : definition(&definition), from(from), to(to) {}

  const Definition *definition;
  /// The types of the last operand and of the result.
  LaneType from, to;
};

} // namespace tile

#endif // TILE_TARGET_LAYOUT_SCALAROPERATION_H
