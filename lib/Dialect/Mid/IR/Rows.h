//===- Rows.h - Checks of the ops that work along rows ----------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_IR_ROWS_H
#define TILE_LIB_DIALECT_MID_IR_ROWS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

namespace tile::mid {

/// Whether `row` has the rank and last extent of `tensor`, and nothing more.
inline bool isRowOf(mlir::Value row, mlir::Value tensor) {
  ArrayRef<int64_t> shape = getShapeOf(row);
  return !shape.empty() && shape.size() == getShapeOf(tensor).size() &&
         shape.back() == getShapeOf(tensor).back() &&
         shape.back() == getNumElements(shape);
}

template <typename Op>
mlir::LogicalResult verifyNorm(Op op) {
  if (op.getType().getShape().back() % 4 != 0)
    return op.emitOpError("needs rows whose width is a multiple of 4");
  if (!op.getEpsilon().isFinite() || op.getEpsilon().isNegative())
    return op.emitOpError("needs a finite epsilon that is not negative");
  return mlir::success();
}

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_IR_ROWS_H
