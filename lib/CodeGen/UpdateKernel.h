//===- UpdateKernel.h - The kernel that stores at positions -----*- C++ -*-===//

#ifndef TILE_LIB_CODEGEN_UPDATEKERNEL_H
#define TILE_LIB_CODEGEN_UPDATEKERNEL_H

#include "tile/CodeGen/RowUpdate.h"
#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Planner/Call.h"

namespace tile {

/// All that the code of such a kernel depends on.
struct UpdateKind {
  /// The bytes that one access moves.
  int unit;
  /// Whether a shard has several matrices; whether its rows lie in panels; and
  /// whether one row lies in several runs.
  bool hasMatrices, hasPanels, hasRuns;

  auto operator<=>(const UpdateKind &) const = default;
};

UpdateKind getUpdateKind(const RowUpdate &update);

/// The kernel as loops, loads and stores, before instructions are selected.
worker::KernelOp createUpdateKernel(mlir::Location location, UpdateKind kind);

/// Deals the work out to the workers, in the way that `kernel` finds fastest.
planner::Call getUpdateCall(const RowUpdate &update,
                            const CompiledKernel &kernel);

} // namespace tile

#endif // TILE_LIB_CODEGEN_UPDATEKERNEL_H
