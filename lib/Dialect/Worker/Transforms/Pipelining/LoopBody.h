//===- LoopBody.h - An innermost loop, as a scheduling problem --*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_LOOPBODY_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_LOOPBODY_H

#include "ModuloScheduler.h"
#include "Registers/RegisterGroups.h"

#include "llvm/ADT/MapVector.h"

namespace tile::worker {

struct LoopBody {
  /// Adds the copies without which the body's values cannot have their
  /// registers. Fails for a loop that carries something it does not compute.
  static std::optional<LoopBody> get(LoopOp loop);

  /// The atom in register `unit` of `value`, and how many trips ago it was
  /// made.
  std::pair<Atom, int> trace(mlir::Value value, int unit) const;
  bool isInvariant(mlir::Value value) const {
    return value.getParentBlock() != block;
  }

  mlir::Block *block;
  LoopProblem problem;
  /// The op of each node.
  std::vector<mlir::Operation *> ops;
  /// The position of each atom in the problem's values.
  llvm::MapVector<Atom, int> atoms;
  /// The nodes of a load and a store that form one pace instruction.
  std::optional<std::pair<int, int>> pace;
};

/// Whether `op` is one of `opcodes`, and alone steps a pointer by a constant.
bool isStream(mlir::Operation *op, ArrayRef<ipu::Opcode> opcodes);

/// Replaces the loop of `body` by a prologue, a `worker.rpt` and an epilogue.
void expandLoop(const LoopBody &body, const LoopSchedule &schedule);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_PIPELINING_LOOPBODY_H
