//===- Outlining.h - A kernel around a scalar body --------------*- C++ -*-===//

#ifndef TILE_LIB_CODEGEN_OUTLINING_H
#define TILE_LIB_CODEGEN_OUTLINING_H

#include "ScalarFunction.h"

#include "tile/CodeGen/KernelCompiler.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Vectorizer/Vectorizer.h"

namespace tile {

/// A kernel whose mid.nest holds the stage of `function` that is requested.
worker::KernelOp outlineKernel(mlir::func::FuncOp function,
                               const ComputationOptions &options,
                               const vectorizer::KernelRequest &request);

} // namespace tile

#endif // TILE_LIB_CODEGEN_OUTLINING_H
