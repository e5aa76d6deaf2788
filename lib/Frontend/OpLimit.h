//===- OpLimit.h - How far a model may be written out -----------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_OPLIMIT_H
#define TILE_LIB_FRONTEND_OPLIMIT_H

#include "mlir/IR/Operation.h"

namespace tile::frontend {

/// The number of ops in the regions of `op`, at any depth.
uint64_t countNestedOps(mlir::Operation *op);

/// Reports an error if a model of `count` ops is too large.
mlir::LogicalResult checkOpLimit(uint64_t count, mlir::Location location);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_OPLIMIT_H
