//===- FixedValues.h - Values that depend on no input -----------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_RECIPE_FIXEDVALUES_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_RECIPE_FIXEDVALUES_H

#include "tile/Dialect/Mid/IR/Repeats.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {

/// The values of a function in the flat form that a recipe could compute. In a
/// repeat they may differ between iterations.
class FixedValues {
public:
  explicit FixedValues(mlir::func::FuncOp function);

  bool contains(mlir::Value value) const { return traits.contains(value); }
  /// Whether quick arithmetic on indices and numbers gives `value`.
  bool isTrivial(mlir::Value value) const { return !traits.at(value).isCostly; }
  /// Whether a root was taken on the way to `value`, of something that an
  /// epsilon keeps well away from zero.
  bool hasSafeRoot(mlir::Value value) const {
    return traits.at(value).hasSafeRoot;
  }

private:
  struct Traits {
    bool isCostly = false, hasSafeRoot = false;
  };

  void visit(mlir::Block &block);
  bool canCompute(mlir::Operation *op) const;

  llvm::DenseMap<mlir::Value, Traits> traits;
  /// The ops whose results an `exp` takes, with no sum between.
  llvm::DenseSet<mlir::Operation *> exponents;
  /// The most that the host may store in one tensor.
  int64_t mostElements;
};

/// How many values `value` stands for: one for each iteration of its repeat.
int64_t countIterations(mlir::Value value);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_RECIPE_FIXEDVALUES_H
