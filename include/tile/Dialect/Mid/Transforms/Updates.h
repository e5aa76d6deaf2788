//===- Updates.h - The forms and calls of updates ---------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_UPDATES_H
#define TILE_DIALECT_MID_TRANSFORMS_UPDATES_H

#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/Transforms/OpKernels.h"
#include "tile/Planner/Form.h"

namespace tile::mid {

/// Checks that all ops which name a global hold it alike.
mlir::LogicalResult checkAccesses(mlir::Operation *function);

/// The form in which a planned `op` holds its globals.
planner::Form getHeldForm(StateAccess op);

// `op` is a mid.update or a mid.store_at, and `whole` the form that it writes.

/// Whether a planned `op` has its part and positions where its kernel needs
/// them.
bool canUpdate(mlir::Operation *op, const planner::Form &whole);

/// The calls for one shard. Their buffers are the whole, the part and the
/// positions.
planner::Calls getUpdateCalls(mlir::Operation *op, const planner::Form &whole,
                              const Shard &shard, OpKernels &kernels);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_UPDATES_H
