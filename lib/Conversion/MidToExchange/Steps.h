//===- Steps.h - Writes the planner's steps as exchange ops -----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_MIDTOEXCHANGE_STEPS_H
#define TILE_LIB_CONVERSION_MIDTOEXCHANGE_STEPS_H

#include "Outliner.h"
#include "StepLabel.h"

#include "tile/Dialect/Exchange/IR/Builders.h"
#include "tile/Planner/Movement.h"

namespace tile {

/// A buffer with room for each piece of `form`, in whole 64-bit words.
exchange::BufferOp
createBuffer(mlir::ImplicitLocOpBuilder &builder, const planner::Form &form,
             exchange::BufferKind kind = exchange::BufferKind::Temporary,
             std::optional<uint32_t> members = std::nullopt);

struct MovementOperands {
  mlir::Value source;
  /// For a later stage of a sum.
  mlir::Value subtotal = nullptr;
  /// Where to write. If null, that is a new buffer, or the source if it holds
  /// the result already.
  mlir::Value destination = nullptr;
  /// What the epilogue of a sum reads.
  ArrayRef<mlir::Value> others = {};
};

/// Writes the steps of one function.
class StepWriter {
public:
  StepWriter(mlir::ImplicitLocOpBuilder &builder,
             planner::KernelLibrary &library, Outliner &outliner)
      : builder(builder), library(library), outliner(outliner) {}

  /// Gives `label` to the calls that follow.
  void setLabel(StepLabel label) { this->label = label; }

  struct TileCalls {
    int tile;
    ArrayRef<planner::Call> calls;
  };
  /// Writes calls whose places name `buffers`, and any scratch buffer that they
  /// need. Returns null if there are no calls.
  exchange::CallOp writeCalls(ArrayRef<TileCalls> tiles,
                              ArrayRef<mlir::Value> buffers);

  /// Writes the calls for each shard of `layout`, which has no replicas.
  exchange::CallOp
  writeShardCalls(const Layout &layout, ArrayRef<mlir::Value> buffers,
                  function_ref<planner::Calls(const Shard &)> getCalls);

  /// Writes `movement`, which makes a tensor of the given form, and returns the
  /// buffer that holds it.
  mlir::Value writeMovement(const planner::Movement &movement,
                            const planner::Form &form,
                            MovementOperands operands, StringRef phaseName);

  /// Copies a tensor between two buffers of its form.
  void writeCopy(const planner::Form &form, mlir::Value source,
                 mlir::Value destination);

private:
  mlir::Value createTemporary(AllocationTable table);

  mlir::ImplicitLocOpBuilder &builder;
  planner::KernelLibrary &library;
  Outliner &outliner;
  StepLabel label;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOEXCHANGE_STEPS_H
