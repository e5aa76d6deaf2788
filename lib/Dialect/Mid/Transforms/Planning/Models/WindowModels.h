//===- WindowModels.h - Plans convolutions and poolings ---------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_MODELS_WINDOWMODELS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_MODELS_WINDOWMODELS_H

#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Planner/Convolution.h"

namespace tile::mid {

void attachWindowModels(mlir::MLIRContext &context);

/// The sizes and the type of a convolution.
planner::Convolution getConvolution(ConvOp op);

/// Whether one call serves a whole shard. A maximum has more at the borders.
bool isOneSweep(BoxPoolOp op);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_MODELS_WINDOWMODELS_H
