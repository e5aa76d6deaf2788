//===- Liveness.h - When each value needs its registers ---------*- C++ -*-===//
//
// Each instruction or bundle has a time, and so do the entry and the exit of a
// region. Joins and splits share that of the op after them. A value that is
// made at time d and last read at u holds its registers at the times [d, u).
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_LIVENESS_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_LIVENESS_H

#include "RegisterGroups.h"

namespace tile::worker {

class Liveness {
public:
  /// Routines within `block` have registers of their own, and are left out.
  explicit Liveness(mlir::Block &block);

  int getTime(mlir::Operation *op) const { return times.at(op); }
  /// The time at which `value` is made.
  int getStart(mlir::Value value) const;
  /// The time up to which `use` keeps a value of `origin` alive.
  int getEnd(mlir::OpOperand &use, mlir::Block *origin) const;
  /// Each value in a group of its own, with the times that its atoms hold.
  RegisterGroups getGroups() const;

  /// In program order, with no read-only register among the values.
  std::vector<mlir::Operation *> ops;
  std::vector<mlir::Value> values;

private:
  void number(mlir::Block &block);

  int numTimes = 1;
  llvm::DenseMap<mlir::Operation *, int> times;
};

/// The loops around `block`, within its routine.
int getLoopDepth(mlir::Block *block);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_LIVENESS_H
