//===- Bodies.h - Checks of the ops' regions --------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_IR_BODIES_H
#define TILE_LIB_DIALECT_MID_IR_BODIES_H

#include "mlir/IR/Operation.h"

namespace tile::mid {

/// Checks that the region of `op` takes `arguments`, and yields `results`.
mlir::LogicalResult verifyBlock(mlir::Operation *op, mlir::TypeRange arguments,
                                mlir::TypeRange results);

/// Also checks that it is scalar arithmetic.
mlir::LogicalResult verifyScalarBlock(mlir::Operation *op,
                                      mlir::TypeRange arguments,
                                      mlir::TypeRange results);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_IR_BODIES_H
