//===- MidEntryOps.h - Models with several entry points ---------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDENTRYOPS_H
#define TILE_DIALECT_MID_IR_MIDENTRYOPS_H

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Package/EntryPoint.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidEntryOps.h.inc"

namespace tile::mid {

constexpr size_t kMostEntryPoints = 256;

/// Those that `module` declares, and the inverse.
std::vector<EntryPoint> getEntryPoints(mlir::ModuleOp module);
void createEntryPointOps(mlir::ImplicitLocOpBuilder &builder,
                         ArrayRef<EntryPoint> entries);

/// What the calls of `function` run: the body of each case, or else its own.
SmallVector<mlir::Block *> getCallBodies(mlir::Operation *function);
/// The one of those that `op` is in.
mlir::Block *getCallBody(mlir::Operation *op);

/// Whether `op` gives the results of a call to the host.
bool isReturn(mlir::Operation *op);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_MIDENTRYOPS_H
