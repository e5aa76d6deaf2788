//===- Ordering.h - An order that keeps few registers live ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_ORDERING_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_ORDERING_H

#include "mlir/IR/Block.h"

namespace tile::worker {

/// What an op may not be reordered around.
enum class Effect {
  None,
  /// A stepping load. It walks over data that the kernel has not yet written.
  Stream,
  Load,
  Store,
  /// It uses the accumulators or a control register.
  State,
  /// It has a region.
  All
};

Effect getEffect(mlir::Operation *op);

/// Computes each value just before it is needed, and frees registers as early
/// as it can. `block` must hold no bundle.
void orderForPressure(mlir::Block &block);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_ORDERING_H
