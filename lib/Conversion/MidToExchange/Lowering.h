//===- Lowering.h - The lowering of one function ----------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_MIDTOEXCHANGE_LOWERING_H
#define TILE_LIB_CONVERSION_MIDTOEXCHANGE_LOWERING_H

#include "MovementCache.h"
#include "Steps.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/MidFlatOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"
#include "tile/Dialect/Mid/Transforms/OpKernels.h"
#include "tile/Planner/ReduceScatter.h"

namespace tile {

/// Turns the planned ops of one function into buffers, calls and phases.
class FunctionLowering {
public:
  FunctionLowering(mlir::func::FuncOp function, mid::OpKernels &kernels,
                   Outliner &outliner, MovementCache &movements)
      : function(function), kernels(kernels), movements(movements),
        builder(function.getLoc(), function.getContext()),
        steps(builder, kernels.getCompiler(), outliner) {}

  mlir::LogicalResult run();

private:
  mlir::LogicalResult lowerBlock(mlir::Block &block);
  mlir::LogicalResult checkLayouts(mlir::Operation *op);
  mlir::LogicalResult lower(mid::UploadOp op);
  mlir::LogicalResult lower(mid::MemberOp op);
  mlir::LogicalResult lower(mid::RelayoutOp op);
  mlir::LogicalResult lower(mid::ReduceScatterOp op);
  mlir::LogicalResult lower(mid::FusedOp op);
  mlir::LogicalResult lower(mid::RepeatOp op);
  mlir::LogicalResult lower(mid::TileLocal op);
  mlir::LogicalResult lower(mid::AssertOp op);
  mlir::LogicalResult lower(mid::LoadOp op);
  mlir::LogicalResult lower(mid::StoreOp op);
  mlir::LogicalResult lower(mid::StoreAtOp op);
  mlir::LogicalResult lower(mid::UpdateOp op);
  /// Has a mid.update or a mid.store_at write into `buffer`.
  mlir::LogicalResult writeUpdate(mlir::Operation *op,
                                  const planner::Form &whole,
                                  mlir::Value buffer);
  /// Gives `value` the `buffer`, or a copy if that will no longer show it where
  /// `value` is needed.
  void alias(mlir::Value value, mlir::Value buffer);
  mlir::LogicalResult lower(mid::CaseOp op);
  mlir::LogicalResult lowerReturn(mlir::Operation *op);
  /// Returns the buffer of the sum, or of what `epilogue` makes of it.
  mlir::Value writeSum(mid::ReduceScatterOp op, mlir::Value source,
                       const planner::Form &result,
                       planner::ReduceScatter::Epilogue epilogue = nullptr,
                       ArrayRef<mlir::Value> epilogueBuffers = {});
  SmallVector<mlir::Value> getBuffers(mlir::ValueRange values) const {
    return llvm::map_to_vector(
        values, [&](mlir::Value value) { return buffers.lookup(value); });
  }
  mlir::LogicalResult checkChain(ArrayRef<mlir::Operation *> chain);

  /// Leaves the yielded values in the `carried` buffers.
  void carry(mlir::ValueRange yielded, ArrayRef<mlir::Value> carried);
  mlir::Value copy(mlir::Value buffer, const planner::Form &form);
  /// Gives every tile the condition of `op`, in `to` or else in the buffer that
  /// it returns.
  mlir::Value sendCondition(mid::RepeatOp op, mlir::Value from, mlir::Value to);

  mlir::func::FuncOp function;
  mid::OpKernels &kernels;
  MovementCache &movements;
  mlir::ImplicitLocOpBuilder builder;
  StepWriter steps;
  llvm::DenseMap<mlir::Value, mlir::Value> buffers;
  /// By the list of globals.
  llvm::DenseMap<mlir::Attribute, mlir::Value> state;
};

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOEXCHANGE_LOWERING_H
