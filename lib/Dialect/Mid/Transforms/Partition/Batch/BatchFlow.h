//===- BatchFlow.h - Where each tensor holds the batch ----------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_BATCH_BATCHFLOW_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_BATCH_BATCHFLOW_H

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Target/Layout/Batches.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace tile::mid {

/// Follows a batch from the arguments of an imported function to its results.
/// It proves that every slice goes through the same work, and meets no other.
class BatchFlow {
public:
  explicit BatchFlow(BatchCut cut) : cut(cut) {}

  /// Says that dimension `dim` of an argument is the batch.
  void start(mlir::Value argument, size_t dim);
  /// Returns the first op that mixes the slices, or treats them differently.
  mlir::Operation *follow(mlir::Block &block);

  const BatchCut &getCut() const { return cut; }
  /// The dimension of `value` that holds the batch.
  std::optional<size_t> findDim(mlir::Value value) const;

  /// Leaves one part of the batch in the function that was followed.
  void apply(mlir::func::FuncOp function) const;

private:
  std::optional<BatchCut::Site> findSite(mlir::Value value) const;
  /// Whether `operand` has the batch at `place`, or is the same for each slice.
  bool agrees(mlir::OpOperand &operand, int64_t place);

  bool visit(mlir::Operation *op);
  bool visitView(ViewOp op);
  bool visitStack(StackOp op);
  bool visitKernel(mlir::Operation *op);
  mlir::Operation *followRepeat(RepeatOp op);

  BatchCut cut;
  /// The values that hold the batch, and its place in each.
  llvm::MapVector<mlir::Value, int64_t> places;
  /// The operands that only repeat something for each slice.
  llvm::MapVector<mlir::OpOperand *, int64_t> repeating;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_BATCH_BATCHFLOW_H
