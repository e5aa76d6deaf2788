//===- Accumulation.h - Reductions that may be reordered --------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_ACCUMULATION_H
#define TILE_DIALECT_MID_IR_ACCUMULATION_H

#include "tile/Support/LLVM.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace tile::mid {

/// How `op` combines two values, if it is associative and commutative. Float
/// sums and products count as associative.
std::optional<mlir::arith::AtomicRMWKind> getCombiningKind(mlir::Operation *op);

/// What partial results of the combining `op` may start from, if the whole
/// starts from `initial`.
mlir::TypedAttr getSeed(mlir::Operation *op, mlir::Attribute initial);

/// An accumulator that one associative and commutative op updates.
struct Accumulation {
  mlir::Operation *op = nullptr;
  /// The op's other operand, which depends on no accumulator.
  mlir::Value term;
  /// What any number of partial results may start from. If it is not the
  /// initial value, that must be accumulated once more.
  mlir::TypedAttr seed;
};

/// Returns nothing unless all accumulators of a scalar body are of that kind.
std::optional<SmallVector<Accumulation>>
matchAccumulations(mlir::ValueRange accumulators, mlir::ValueRange nextValues,
                   ArrayRef<mlir::Attribute> initialValues);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_ACCUMULATION_H
