//===- Overflow.h - Where F16 leaves its range ------------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_OVERFLOW_H
#define TILE_DIALECT_MID_TRANSFORMS_OVERFLOW_H

#include "mlir/IR/Operation.h"

namespace tile::mid {

/// Marks a map, a cast, an argument or a constant whose elements go into a
/// kernel that would take an infinity for NaN. So one fails the call.
constexpr llvm::StringLiteral kFiniteAttrName = "mid.finite";

/// Whether the arithmetic `op` may round a finite value to an F16 infinity.
bool mayOverflowHalf(mlir::Operation *op);

/// Whether `comparison` chooses between one of its operands and something else.
bool isOfClamp(mlir::Operation *comparison);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_OVERFLOW_H
