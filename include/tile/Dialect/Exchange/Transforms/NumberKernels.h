//===- NumberKernels.h - Names kernels by their first use -------*- C++ -*-===//

#ifndef TILE_DIALECT_EXCHANGE_TRANSFORMS_NUMBERKERNELS_H
#define TILE_DIALECT_EXCHANGE_TRANSFORMS_NUMBERKERNELS_H

#include "mlir/IR/BuiltinOps.h"

namespace tile::exchange {

/// Does the work of the pass exchange-number-kernels.
void numberKernels(mlir::ModuleOp module);

} // namespace tile::exchange

#endif // TILE_DIALECT_EXCHANGE_TRANSFORMS_NUMBERKERNELS_H
