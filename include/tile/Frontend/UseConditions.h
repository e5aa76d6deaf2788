//===- UseConditions.h - Where a select discards a value --------*- C++ -*-===//

#ifndef TILE_FRONTEND_USECONDITIONS_H
#define TILE_FRONTEND_USECONDITIONS_H

#include "mlir/IR/Builders.h"

namespace tile::frontend {

/// Whether `op` is undefined where its second operand is zero.
bool isIntegerDivision(mlir::Operation *op);

/// Models often compute a value where it is undefined, and then select another.
/// This builds the conditions under which a value is used after all.
class UseConditions {
public:
  /// An i1 of the shape of `value`, or null if it is always used. It is built
  /// where the selects are, which may be after `value`.
  mlir::Value get(mlir::Value value) { return get(value, /*depth=*/0); }

  /// A condition that is true if `holds` is, or `isUsed` is not. It moves
  /// `builder` to where both are known.
  static mlir::Value excuse(mlir::OpBuilder &builder, mlir::Value holds,
                            mlir::Value isUsed);

private:
  mlir::Value get(mlir::Value value, int depth);
  mlir::Value get(mlir::OpOperand &use, int depth);

  llvm::DenseMap<mlir::Value, mlir::Value> known;
};

} // namespace tile::frontend

#endif // TILE_FRONTEND_USECONDITIONS_H
