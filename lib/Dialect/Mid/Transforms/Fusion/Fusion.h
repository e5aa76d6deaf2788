//===- Fusion.h - What the passes that make bodies share --------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_FUSION_FUSION_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_FUSION_FUSION_H

#include "tile/Dialect/Mid/IR/FlatBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {

/// Whether `op` is the model's own rounding of some of an input to F16. The
/// host would round all of it, and refuse large numbers in the rest.
bool roundsPartOfInput(mlir::Operation *op);

/// Turns the casts that the host can do into mid.cast ops.
void castOnHost(mlir::func::FuncOp function);

/// Whether `op` is a mid.reduce in the flat form.
bool isFlatReduce(mlir::Operation *op);

/// Whether `op` rounds the F32 sums of an F16 GEMM to F16, perhaps after adding
/// an F16 bias. That is several times faster in a map of its own.
bool roundsWideSums(mlir::Operation *op);

/// Which elementwise ops give a tensor. The others are computed inside the maps
/// and reduces that use them.
class StoredOps {
public:
  static mlir::FailureOr<StoredOps> choose(mlir::func::FuncOp function);

  bool contains(mlir::Operation *op) const { return stored.contains(op); }
  /// The op that a body computes to get `operand`, if it does not read it.
  mlir::Operation *getFused(mlir::Value operand) const;

private:
  void storeShared(ArrayRef<mlir::Operation *> ops);
  bool exposeOverflows(ArrayRef<mlir::Operation *> ops);
  bool limitCode(ArrayRef<mlir::Operation *> ops);
  mlir::Operation *limitOperands(ArrayRef<mlir::Operation *> ops);

  llvm::DenseSet<mlir::Operation *> stored;
};

/// Computes linear `values`, as an i64, in a body that visits `shape`.
mlir::Value writeLinearValues(mlir::OpBuilder &builder, mlir::Location location,
                              const Strides &values, ArrayRef<int64_t> shape);

/// A shape that a map or a reduce may visit.
struct IterationShape {
  /// The trailing dimensions that make up runs of `width` are reduced. A map
  /// has no width.
  IterationShape(ArrayRef<int64_t> dims, std::optional<int64_t> width);

  Shape visited, reduced, result;
};

/// The shape of `boundaries`, with the two dimensions that layouts need.
Shape getMatrixShape(const Boundaries &boundaries);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_FUSION_FUSION_H
