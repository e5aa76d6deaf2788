//===- Builtins.h - The computations that move data -------------*- C++ -*-===//

#ifndef TILE_LIB_CODEGEN_BUILTINS_H
#define TILE_LIB_CODEGEN_BUILTINS_H

#include "tile/Target/Layout/ScalarType.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::builtins {

using Function = mlir::OwningOpRef<mlir::func::FuncOp>;

/// The functions of planner::KernelLibrary's methods of these names.
Function createCopy(mlir::Location location, ScalarType type);
Function createZero(mlir::Location location, ScalarType type);
Function createSum(mlir::Location location, ScalarType type);
Function createDot(mlir::Location location, ScalarType type,
                   ScalarType sumType);
Function createMerge(mlir::Location location, ScalarType type);
Function createQuantize(mlir::Location location, int fp8Scale);

} // namespace tile::builtins

#endif // TILE_LIB_CODEGEN_BUILTINS_H
