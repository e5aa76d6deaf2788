//===- Counts.h - Registers that steer loops and guards ---------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_COUNTS_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_COUNTS_H

#include "tile/Dialect/Worker/IR/Instructions.h"

namespace tile::worker {

/// The value of `trips` where `builder` is. It is computed before all loops,
/// and shares its word with the guards around them. Where registers are short,
/// the allocator fetches it again.
mlir::Value getSharedCount(InstructionBuilder builder, Trips trips);

/// Gives `op` the register that it tests, unless it has one.
mlir::Value getOrAddCondition(WhenOp op);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_COUNTS_H
