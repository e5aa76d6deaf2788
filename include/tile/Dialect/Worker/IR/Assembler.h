//===- Assembler.h - From a finished kernel to machine code -----*- C++ -*-===//

#ifndef TILE_DIALECT_WORKER_IR_ASSEMBLER_H
#define TILE_DIALECT_WORKER_IR_ASSEMBLER_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"

namespace tile::worker {

/// Encodes `kernel`, whose registers must be allocated, and reads its cycles
/// off the code. A kernel with an empty body only returns.
mlir::FailureOr<CompiledKernel> assemble(KernelOp kernel);

} // namespace tile::worker

#endif // TILE_DIALECT_WORKER_IR_ASSEMBLER_H
