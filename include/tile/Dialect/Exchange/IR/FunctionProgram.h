//===- FunctionProgram.h - A function seen as plain structs -----*- C++ -*-===//

#ifndef TILE_DIALECT_EXCHANGE_IR_FUNCTIONPROGRAM_H
#define TILE_DIALECT_EXCHANGE_IR_FUNCTIONPROGRAM_H

#include "tile/Dialect/Exchange/IR/ExchangeOps.h"
#include "tile/Placement/Program.h"

namespace tile::exchange {

/// A verified function of exchange ops, as lib/Placement takes it. It is valid
/// while the function's phases and calls stay.
struct FunctionProgram : Program {
  /// How far the passes have taken a function.
  enum class Stage { Unplaced, Placed, Scheduled };

  /// Fails, with a diagnostic, if `function` holds other ops, calls a kernel
  /// that is not yet machine code, or has not reached `stage`.
  static mlir::FailureOr<FunctionProgram> get(mlir::func::FuncOp function,
                                              Stage stage);

  /// Checks the addresses against every rule of placement: live buffers do not
  /// overlap, kernels get what they need, and sequences form records.
  mlir::LogicalResult verifyPlacement() const;

  /// The row of each of the kNumTiles logical tiles. Fails, with a diagnostic,
  /// if the schedule does not suit the addresses and the mapping.
  mlir::FailureOr<std::vector<TimedRow>> getTimedRows(PhaseOp phase) const;

  /// All phases, for `--emit=exchange-json`. The function must be placed.
  ExchangeProblem getProblem() const;

  /// The cycles of one call. The function must be scheduled.
  int64_t getPredictedCycles(unsigned entry = 0) const;
  /// As tile::getMeanCycles.
  int64_t getMeanCycles() const;

  bool isScheduled() const;
  PhaseOp getPhaseOp(unsigned step) const {
    return llvm::cast<PhaseOp>(stepOps[step]);
  }

  mlir::func::FuncOp function;
  /// The op behind each buffer and each step.
  SmallVector<BufferOp> bufferOps;
  SmallVector<mlir::Operation *> stepOps;
};

} // namespace tile::exchange

#endif // TILE_DIALECT_EXCHANGE_IR_FUNCTIONPROGRAM_H
