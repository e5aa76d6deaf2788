//===- ShareRelayouts.h - Moves a tensor once for two readers ---*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_SHARERELAYOUTS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_SHARERELAYOUTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {

/// Replaces each relayout by an equal one whose result has only just been read.
/// Others stay, since the plan's memory was counted without their results.
void shareRelayouts(mlir::func::FuncOp planned);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_SHARERELAYOUTS_H
