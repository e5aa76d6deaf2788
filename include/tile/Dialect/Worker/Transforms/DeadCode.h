//===- DeadCode.h - Removes what no store depends on ------------*- C++ -*-===//

#ifndef TILE_DIALECT_WORKER_TRANSFORMS_DEADCODE_H
#define TILE_DIALECT_WORKER_TRANSFORMS_DEADCODE_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"

namespace tile::worker {

/// Erases the ops in `block` that nothing with an effect depends on, and the
/// values that loops carry only for such ops, or carry unchanged.
void removeDeadCode(mlir::Block &block);

/// Replaces `op` by one that starts from `inits`, with the same body. It is for
/// the caller to make the arguments and the yield agree, and to erase `op`.
Control rebuildWithInits(Control op, mlir::ValueRange inits);

} // namespace tile::worker

#endif // TILE_DIALECT_WORKER_TRANSFORMS_DEADCODE_H
