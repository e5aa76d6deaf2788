//===- Status.h - How a kernel reports a fault ------------------*- C++ -*-===//
//
// CallingConvention.h describes the words that these instructions write.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_DIALECT_WORKER_IR_STATUS_H
#define TILE_DIALECT_WORKER_IR_STATUS_H

#include "tile/Dialect/Worker/IR/Instructions.h"

namespace tile::worker {

/// Has the supervisor leave its return address where workers can read it.
void storeCaller(InstructionBuilder &builder);

/// A worker's FP_STS in an m register, which serves as an offset for `report`.
mlir::Value readFloatStatus(InstructionBuilder &builder);

/// What a worker needs in order to report, in m registers.
struct Reporter {
  static Reporter load(InstructionBuilder &builder);

  /// Stores the caller `offset` words after the caller word.
  void report(InstructionBuilder &builder, mlir::Value offset) const;

  mlir::Value address, caller;
};

} // namespace tile::worker

#endif // TILE_DIALECT_WORKER_IR_STATUS_H
