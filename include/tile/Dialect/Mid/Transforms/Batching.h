//===- Batching.h - Runs a batch in several passes --------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_BATCHING_H
#define TILE_DIALECT_MID_TRANSFORMS_BATCHING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/Batching.h.inc"

/// The most that the tensors of a call take at once, as a share of the memory
/// that the parameters leave. Each counts once, spread evenly over the tiles.
/// Nothing, if the parameters leave none.
std::optional<double> getMemoryPressure(mlir::func::FuncOp function,
                                        int numTiles);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_BATCHING_H
