//===- AmpRoutines.h - What the workers of a GEMM run -----------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_AMP_AMPROUTINES_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_AMP_AMPROUTINES_H

#include "AmpWork.h"

#include "tile/Dialect/Worker/IR/Instructions.h"

namespace tile::worker::amp {

/// The addresses that the supervisor leaves for the workers, in this order.
enum Address { kResultAddress, kLeftAddress, kBiasAddress };

/// What a panel does with the result.
struct PanelRole {
  /// It begins 16 new columns, rather than adding to the last panel's sums.
  bool isFirst = false;
  bool readsRotated = false, leavesRotated = false;
};

/// Each of these makes a worker.routine. The setup runs once, before any panel.
mlir::Value createSetup(InstructionBuilder builder, GemmKind kind);
mlir::Value createPass(InstructionBuilder builder, GemmKind kind,
                       PanelRole role, int pass);
/// Fails the call if some panel has overflowed.
mlir::Value createReport(InstructionBuilder builder, GemmKind kind);

} // namespace tile::worker::amp

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_AMP_AMPROUTINES_H
