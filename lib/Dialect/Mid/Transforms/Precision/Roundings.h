//===- Roundings.h - Which bf16 and FP8 results are rounded -----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_ROUNDINGS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_ROUNDINGS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {

/// Decides where F32 must round, as it stands for bf16 or FP8. Gives the
/// arithmetic whose results it must, and leaves `contract` to the conversions
/// that it may skip.
llvm::DenseSet<mlir::Operation *> chooseRoundings(mlir::func::FuncOp function);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_ROUNDINGS_H
