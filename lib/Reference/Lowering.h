//===- Lowering.h - From a model to LLVM, by upstream's passes --*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_LOWERING_H
#define TILE_LIB_REFERENCE_LOWERING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace tile::reference {

/// Inlines the calls of `entry`, and rewrites the ops that upstream cannot run.
mlir::LogicalResult translate(mlir::func::FuncOp entry);

/// Replaces every float type that is narrower than F32, in types and constants.
/// Conversions to them, which must be of scalars, still round, and so does
/// each op in bf16 and FP8.
void widenFloats(mlir::ModuleOp module);

/// Removes TOSA, and the private functions that are not called.
mlir::LogicalResult flatten(mlir::ModuleOp module);

/// Replaces the scans, scatters and sorts in `root` by loops on buffers.
mlir::LogicalResult lowerOrderingOps(mlir::Operation *root);

/// Lowers functions on memrefs, with tensors inside, to the LLVM dialect.
mlir::LogicalResult lowerToLLVM(mlir::ModuleOp module);

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_LOWERING_H
