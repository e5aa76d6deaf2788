//===- FiniteOperands.h - Infinities that a kernel would lose ---*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_FINITEOPERANDS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_FINITEOPERANDS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {

/// The values whose infinities appear in each value as they are.
using InfinitySources =
    llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>>;

/// Whether the kernel of `op` turns an infinite F16 operand into NaN.
bool losesInfinities(mlir::Operation *op);

/// Whether `op` gives no infinity, whatever it reads.
bool isAlwaysFinite(mlir::Operation *op);

/// Whether the floats of `op` are all among those of its operands, or finite.
bool onlyChooses(mlir::Operation *op);

/// Makes a call fail if the F16 operand of a GEMM or a GELU is infinite, by
/// giving `mid.finite` to what makes it. Returns the values that this holds
/// finite.
llvm::SetVector<mlir::Value> markFiniteOperands(mlir::func::FuncOp function,
                                                const InfinitySources &sources);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_FINITEOPERANDS_H
