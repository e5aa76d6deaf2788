//===- KernelListing.h - A build's kernels as assembly ----------*- C++ -*-===//

#ifndef TILE_PIPELINES_KERNELLISTING_H
#define TILE_PIPELINES_KERNELLISTING_H

#include "mlir/IR/BuiltinOps.h"

namespace tile {

/// Prints each kernel that `module` calls: the lines of the model that call it,
/// with the cycles of those calls, and then its code.
mlir::LogicalResult printKernels(mlir::ModuleOp module, llvm::raw_ostream &os);

} // namespace tile

#endif // TILE_PIPELINES_KERNELLISTING_H
