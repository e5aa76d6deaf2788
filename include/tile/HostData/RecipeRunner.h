//===- RecipeRunner.h - Computes parameters from others ---------*- C++ -*-===//

#ifndef TILE_HOSTDATA_RECIPERUNNER_H
#define TILE_HOSTDATA_RECIPERUNNER_H

#include "tile/HostData/HostTensor.h"
#include "tile/Package/Recipe.h"

#include <map>

namespace tile {

/// The tensors of a recipe's sources, by the numbers of their steps.
using RecipeSources = std::map<uint32_t, HostTensor>;

/// Runs the assertions among the `wanted` steps, and gives `provide` the tensor
/// of each that provides one. Holds no tensor longer than it is needed.
///
/// It is an error if a source is missing, if an assertion fails, or if an
/// overflow of F16 leaves an infinity or a NaN in what is provided.
llvm::Error runRecipe(
    ArrayRef<RecipeStep> recipe, const RecipeSources &sources,
    const std::vector<bool> &wanted,
    function_ref<llvm::Error(const RecipeStep &, const HostTensor &)> provide);

} // namespace tile

#endif // TILE_HOSTDATA_RECIPERUNNER_H
