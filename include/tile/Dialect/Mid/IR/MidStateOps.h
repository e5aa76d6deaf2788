//===- MidStateOps.h - State, and updates at positions ----------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDSTATEOPS_H
#define TILE_DIALECT_MID_IR_MIDSTATEOPS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/SetVector.h"

#include "tile/Dialect/Mid/IR/MidStateInterfaces.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidStateOps.h.inc"

namespace tile::mid {

using Globals = llvm::SmallSetVector<mlir::Attribute, 2>;

/// The globals that `op`, or any op in it, names; and those that it writes.
Globals getAccessedGlobals(mlir::Operation *op);
Globals getWrittenGlobals(mlir::Operation *op);
/// Whether some global is in both.
bool intersect(const Globals &first, const Globals &second);

/// Keeps the last extent above 1, and merges all the others.
Shape toMatrix(ArrayRef<int64_t> shape);

/// Whether `value` is a global's, perhaps after some updates.
bool isOfState(mlir::Value value);

/// Whether to write `count` positions of a tensor of `size` elements with a
/// mid.update, which takes them one by one, rather than by a pass over it all.
bool isWorthAnUpdate(int64_t count, int64_t size);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_MIDSTATEOPS_H
