//===- FiniteOperands.h - Infinities that a kernel would lose ---*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_FINITEOPERANDS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_FINITEOPERANDS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {

/// The values whose infinities appear in each value as they are.
using InfinitySources =
    llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Value, 2>>;

/// Gives `mid.finite` to what makes the F16 operands of GEMMs and GELUs.
void markFiniteOperands(mlir::func::FuncOp function,
                        const InfinitySources &sources);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_FINITEOPERANDS_H
