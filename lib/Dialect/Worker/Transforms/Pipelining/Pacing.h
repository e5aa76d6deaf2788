//===- Pacing.h - Loads and stores that share an instruction ----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_PACING_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_PACING_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"

namespace tile::worker {

/// Whether the kernel around `op` has its first and last operands in different
/// banks.
bool hasOperandsApart(mlir::Operation *op);

/// Whether `op` is one of `opcodes`, and moves a whole address by a constant.
bool stepsByConstant(mlir::Operation *op, ArrayRef<ipu::Opcode> opcodes);

/// If a trip of `loop` loads a row of vectors and stores another, makes one
/// pace instruction of each store and a later load.
void paceRow(LoopOp loop);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_PACING_H
