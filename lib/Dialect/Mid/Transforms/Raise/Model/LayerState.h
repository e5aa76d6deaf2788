//===- LayerState.h - Globals that differ between layers --------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_MODEL_LAYERSTATE_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_MODEL_LAYERSTATE_H

#include "tile/Dialect/Mid/IR/MidStateOps.h"

namespace tile::mid {

/// The attributes of `op`, but for the globals that it names.
mlir::DictionaryAttr getWorkAttributes(mlir::Operation *op);

/// Whether the `layers`, ops in the order of their block, may all move to the
/// last of them: each names one global at most, and no op between names those.
bool mayGatherAccesses(ArrayRef<mlir::Operation *> layers);

/// Has `rolled`, if it names a global, name those of the `originals`.
void nameGlobalsOf(mlir::Operation *rolled,
                   ArrayRef<mlir::Operation *> originals);

/// Moves behind `repeat` the ops that need its results, and keeps the order of
/// those that name the same global.
void sinkDependents(RepeatOp repeat);

/// A repeat's globals lie as one sequence. So this writes out each repeat that
/// names a list of which some are also named in another way.
mlir::LogicalResult unrollConflictingRepeats(mlir::Operation *function);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_RAISE_MODEL_LAYERSTATE_H
