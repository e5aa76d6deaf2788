//===- HalfSums.h - Keeps the sums of an F16 model in range -----*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_HALFSUMS_H
#define TILE_DIALECT_MID_TRANSFORMS_HALFSUMS_H

#include "mlir/IR/Operation.h"

namespace tile::mid {

/// Computes the terms of F16 sums in F32, and what follows up to a division.
void widenHalfSums(mlir::Operation *root);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_HALFSUMS_H
