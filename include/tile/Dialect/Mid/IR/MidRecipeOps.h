//===- MidRecipeOps.h - What the host does around a model -------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDRECIPEOPS_H
#define TILE_DIALECT_MID_IR_MIDRECIPEOPS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidRecipeOps.h.inc"

namespace tile::mid {

/// On arithmetic in a recipe: the message with which an overflow of F16 fails.
constexpr llvm::StringLiteral kOverflowAttrName = "mid.overflow";

/// Whether a recipe can compute what `op` does.
bool isRecipeStep(mlir::Operation *op);

/// The recipe of the module that `op` is, or is in. It may be null.
RecipeOp findRecipe(mlir::Operation *op);

using Provided = llvm::DenseMap<mlir::StringAttr, ProvideOp>;
/// What that recipe provides, by name.
Provided getProvided(mlir::Operation *op);

/// The passes of a module. It may be null.
PassesOp findPasses(mlir::ModuleOp module);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_MIDRECIPEOPS_H
