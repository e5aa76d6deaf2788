//===- Passes.h - From instructions to finished code ------------*- C++ -*-===//

#ifndef TILE_DIALECT_WORKER_TRANSFORMS_PASSES_H
#define TILE_DIALECT_WORKER_TRANSFORMS_PASSES_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/Pass/Pass.h"

namespace tile::worker {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Worker/Transforms/Passes.h.inc"

} // namespace tile::worker

#endif // TILE_DIALECT_WORKER_TRANSFORMS_PASSES_H
