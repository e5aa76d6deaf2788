//===- PairLoads.h - Loads two streams with one instruction -----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_PAIRLOADS_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_PAIRLOADS_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"

namespace tile::worker {

/// If `loop` only reads the kernel's last two operands, word after word, and
/// those lie apart, makes one `ld2x64pace` of the two loads.
void pairLoads(LoopOp loop);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_PAIRLOADS_H
