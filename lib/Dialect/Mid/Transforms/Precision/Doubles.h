//===- Doubles.h - The f64 that stays f64 -----------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_DOUBLES_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_DOUBLES_H

#include "mlir/IR/Operation.h"

namespace tile::mid {

/// The ops in `function` that take integers and numbers through f64 to an
/// integer.
llvm::DenseSet<mlir::Operation *>
findIntegerArithmetic(mlir::Operation *function);

/// Leaves only f64 ops that kernels have, or reports those that they lack.
mlir::LogicalResult legalizeDoubles(mlir::Operation *function);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_DOUBLES_H
