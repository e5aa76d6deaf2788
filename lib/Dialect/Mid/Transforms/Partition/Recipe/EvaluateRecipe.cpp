//===- EvaluateRecipe.cpp - Runs what is known of the recipe --------------===//

#include "tile/Dialect/Mid/Transforms/RecipePasses.h"
#include "tile/Dialect/Mid/Transforms/Recipes.h"
#include "tile/HostData/RecipeRunner.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringMap.h"

namespace tile::mid {
#define GEN_PASS_DEF_EVALUATERECIPEPASS
#include "tile/Dialect/Mid/Transforms/RecipePasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

using Constants = llvm::StringMap<SmallVector<ConstantOp, 1>>;

static Constants findElidedConstants(ModuleOp module) {
  Constants constants;
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](ConstantOp constant) {
      if (!constant.getValue())
        constants[constant.getName()].push_back(constant);
    });
  return constants;
}

static LogicalResult evaluate(RecipeOp op, Constants &constants) {
  Recipe recipe = getRecipe(op);
  std::vector<bool> sources;
  for (const RecipeStep &step : recipe)
    sources.push_back(step.kind == RecipeStep::Kind::Source);
  std::vector<bool> known = findDependents(recipe, sources);
  known.flip();

  auto provide = [&](const RecipeStep &step, const HostTensor &tensor) {
    for (ConstantOp constant : constants[step.text])
      constant.setValueAttr(getElementsAttr(constant.getType(), tensor.bytes));
    return llvm::Error::success();
  };
  llvm::Error error = verifyRecipe(recipe);
  if (!error)
    error = runRecipe(recipe, {}, known, provide);
  if (error)
    return emitError(op.getLoc(), "this fails in every call: ")
           << toString(std::move(error));

  size_t number = 0;
  for (Operation &step : llvm::make_early_inc_range(*op.getBody()))
    if (known[number++] && step.getNumResults() == 0)
      step.erase();
  return success();
}

namespace {
struct EvaluateRecipePass
    : mid::impl::EvaluateRecipePassBase<EvaluateRecipePass> {
  void runOnOperation() override {
    RecipeOp recipe = findRecipe(getOperation());
    if (!recipe)
      return markAllAnalysesPreserved();
    Constants constants = findElidedConstants(getOperation());
    for (auto [name, provide] : getProvided(recipe)) {
      for (ConstantOp constant : constants.lookup(name))
        if (constant.getType() != provide.getValue().getType()) {
          constant.emitOpError("is not of the type that the recipe provides");
          return signalPassFailure();
        }
      if (!constants.contains(name))
        provide.erase();
    }
    if (failed(evaluate(recipe, constants)))
      return signalPassFailure();
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, recipe.getRegion());
    if (recipe.getBody()->empty())
      recipe.erase();
  }
};
} // namespace
