//===- Spiller.h - Takes values out of registers ----------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_SPILLER_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_SPILLER_H

#include "Liveness.h"
#include "tile/Dialect/Worker/IR/Instructions.h"

#include "llvm/ADT/MapVector.h"

namespace tile::worker {

/// A quad takes two slots of a pair each.
SmallVector<mlir::Value, 2> storeInSlots(InstructionBuilder &builder,
                                         mlir::Value value);
mlir::Value loadFromSlots(InstructionBuilder &builder,
                          ArrayRef<mlir::Value> slots, File file);

/// Has `op` carry values in spill slots, until its body has registers to work
/// with.
void carryInSlots(Control op);

/// Spills over several rounds, each of which chooses values and then rewrites.
class Spiller {
public:
  /// Chooses values so that no more than `limit` registers of `file` are in use
  /// at any time.
  void relieve(const Liveness &liveness, const RegisterGroups &groups,
               File file, int limit);
  /// Chooses one value that competes with `demand`, which found no registers.
  void makeRoom(const Liveness &liveness, const RegisterGroups &groups,
                File file, const Demand &demand);
  /// Returns whether anything was chosen.
  bool rewrite();

private:
  class Choice;

  bool isInnermostLoop(mlir::Block *block);
  void spill(mlir::Value value, mlir::Block *crowded);

  /// Each with the block that has no room for it.
  llvm::MapVector<mlir::Value, mlir::Block *> chosen;
  llvm::DenseMap<mlir::Block *, bool> innermost;
};

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_SPILLER_H
