//===- ScalarBodies.h - Checks of the regions of scalar ops -----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_IR_SCALARBODIES_H
#define TILE_LIB_DIALECT_MID_IR_SCALARBODIES_H

#include "mlir/IR/Operation.h"

namespace tile::mid {

/// Checks that the region of `op` is scalar arithmetic from `arguments` to
/// `results`.
mlir::LogicalResult verifyScalarBlock(mlir::Operation *op,
                                      mlir::TypeRange arguments,
                                      mlir::TypeRange results);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_IR_SCALARBODIES_H
