//===- Epilogue.h - Work that joins another's kernel ------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_EPILOGUE_H
#define TILE_DIALECT_MID_TRANSFORMS_EPILOGUE_H

#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"

namespace tile::mid {

/// The planned, elementwise ops that follow the first of a chain, each of which
/// reads the one before it.
class Epilogue {
public:
  /// All of `chain` but its first op must be Fusible.
  Epilogue(ArrayRef<mlir::Operation *> chain, OpKernels &kernels);

  /// What they read besides.
  ArrayRef<mlir::Value> getOperands() const { return operands; }

  /// The calls for one shard of the whole chain, given the `sweep` of its first
  /// op. The operands are the buffers from `firstBuffer` on. There are none if
  /// no one kernel can do it all.
  std::optional<planner::Calls>
  getCalls(planner::Sweep sweep, const Shard &shard, int firstBuffer) const;

private:
  struct Step {
    Sweeper sweeper;
    /// The operand that the op before it gives.
    unsigned fed;
  };

  OpKernels &kernels;
  SmallVector<Step, 2> steps;
  SmallVector<mlir::Value, 2> operands;
  bool isDotProduct, zeroPadding;
};

/// Whether `op` has a kernel that an epilogue can join.
bool takesEpilogue(mlir::Operation *op);

/// Whether `op` can be part of one.
bool canBeEpilogue(mlir::Operation *op);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_EPILOGUE_H
