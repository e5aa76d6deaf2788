//===- Recipes.h - Between a recipe and its ops -----------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_RECIPES_H
#define TILE_DIALECT_MID_TRANSFORMS_RECIPES_H

#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Package/BatchPasses.h"
#include "tile/Package/Recipe.h"

namespace tile::mid {

/// The elements of `value`, or one if they are all alike, or none if they were
/// elided. So the result does not depend on how the IR spells the constant.
std::vector<uint8_t> getBytes(mlir::ElementsAttr value);
/// The inverse, for some bytes.
mlir::ElementsAttr getElementsAttr(mlir::RankedTensorType type,
                                   ArrayRef<uint8_t> bytes);

/// The body of a mid.map or a mid.reduce, or the one step of an elementwise op.
ElementBody getElementBody(mlir::Operation *op);

/// One step for each op.
Recipe getRecipe(RecipeOp op);
/// The inverse, for a recipe that is verified.
void createRecipeOp(mlir::ImplicitLocOpBuilder &builder, const Recipe &recipe);

/// Those of a module, and the inverse, which makes no op for a single pass.
BatchPasses getBatchPasses(mlir::ModuleOp module);
void createPassesOp(mlir::ImplicitLocOpBuilder &builder,
                    const BatchPasses &passes);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_RECIPES_H
