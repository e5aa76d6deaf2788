//===- RecipeWriter.h - Copies work into the recipe -------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_RECIPE_RECIPEWRITER_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_RECIPE_RECIPEWRITER_H

#include "tile/Dialect/Mid/IR/MidFlatOps.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Dialect/Mid/Transforms/ConstantNames.h"

namespace tile::mid {

/// Adds to the recipe of a function's module, which it makes if need be.
class RecipeWriter {
public:
  explicit RecipeWriter(mlir::func::FuncOp function);

  /// Has the recipe compute a fixed value, and returns what can stand in for it
  /// in the function: a constant, or in a repeat the member of one.
  mlir::Value provide(mlir::Value value);
  /// Has the recipe check an assertion about fixed values.
  void check(AssertOp assertion);
  /// To be called once all is written.
  void finish();

private:
  /// A value of the recipe, and the largest parameter behind it.
  struct Copy {
    mlir::Value value;
    mlir::StringAttr origin = {};
    int64_t originSize = 0;
  };

  /// For a value in a repeat, that is its values in all iterations, along a new
  /// leading dimension.
  Copy copy(mlir::Value value);
  /// The same, once its operands are copied.
  Copy copyOne(mlir::Value value);
  mlir::Value copyArgument(mlir::BlockArgument argument);
  mlir::Value copyForAllIterations(mlir::Operation *op, int64_t count);

  mlir::func::FuncOp function;
  RecipeOp recipe;
  mlir::OpBuilder builder;
  Provided provided;
  ConstantNames names;
  llvm::DenseMap<mlir::Value, Copy> copies;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PARTITION_RECIPE_RECIPEWRITER_H
