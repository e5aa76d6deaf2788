//===- ScalarBodies.h - Bodies of maps and reduces, for kernels -*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_SCALARBODIES_H
#define TILE_DIALECT_MID_IR_SCALARBODIES_H

#include "tile/Target/ScalarBody.h"

#include "mlir/IR/Builders.h"

namespace tile::mid {

/// The generic kernel's name for an `arith` or `math` op, if it has one.
std::optional<ScalarOp> getScalarOp(mlir::Operation *op);

/// Builds the op that `getScalarOp` calls `op`, which is not a leaf.
mlir::Value createScalarOp(mlir::OpBuilder &builder, mlir::Location location,
                           ScalarOp op, mlir::Type type,
                           mlir::ValueRange operands);

/// Appends the body of a mid.map or mid.reduce to `body`, and sets its
/// accumulators and result. `load` gives the current element of the op's
/// operand of that number. `index` gives the position along a dimension of the
/// whole tensor, as an I32 or I64.
void translateBody(mlir::Operation *op, ScalarBody &body,
                   function_ref<ScalarValue(int operand)> load,
                   function_ref<ScalarValue(int dim)> index);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_SCALARBODIES_H
