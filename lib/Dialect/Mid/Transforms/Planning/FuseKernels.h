//===- FuseKernels.h - Chains planned ops where that pays -------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_FUSEKERNELS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_FUSEKERNELS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {

class OpKernels;

/// Wraps each chain of planned ops that is faster as one kernel in a mid.fused.
void fuseKernels(mlir::func::FuncOp planned, OpKernels &kernels);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_FUSEKERNELS_H
