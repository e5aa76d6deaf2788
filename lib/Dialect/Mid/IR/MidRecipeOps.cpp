//===- MidRecipeOps.cpp - What the host does around a model ---------------===//

#include "tile/Dialect/Mid/IR/MidRecipeOps.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidRecipeOps.cpp.inc"

static bool isHostTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() && tensor.getNumElements() > 0 &&
         getScalarType(tensor.getElementType());
}

bool mid::isRecipeStep(Operation *op) {
  ElementsAttr value;
  if (auto constant = dyn_cast<ConstantOp>(op))
    value = constant.getValueAttr();
  else if (auto number = dyn_cast<arith::ConstantOp>(op))
    value = dyn_cast<ElementsAttr>(number.getValue());
  else if (!isElementwise(op) &&
           !isa<ArgumentOp, AssertOp, ContractOp, GatherOp, IotaOp, MapOp,
                ProvideOp, ReduceOp, ViewOp>(op))
    return false;
  return (!value ||
          isa<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(value)) &&
         llvm::all_of(op->getOperandTypes(), isHostTensor) &&
         llvm::all_of(op->getResultTypes(), isHostTensor);
}

RecipeOp mid::findRecipe(Operation *op) {
  ModuleOp module =
      isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  if (!module)
    return nullptr;
  auto recipes = module.getOps<RecipeOp>();
  return recipes.empty() ? nullptr : *recipes.begin();
}

Provided mid::getProvided(Operation *op) {
  Provided provided;
  if (RecipeOp recipe = findRecipe(op))
    for (auto provide : recipe.getOps<ProvideOp>())
      provided[provide.getNameAttr()] = provide;
  return provided;
}

LogicalResult RecipeOp::verifyRegions() {
  if (findRecipe(*this) != *this)
    return emitOpError("must be the only one in its module");
  DenseSet<StringAttr> names;
  for (Operation &op : *getBody()) {
    if (!isRecipeStep(&op))
      return op.emitOpError("cannot be a step of a recipe");
    if (auto provide = dyn_cast<ProvideOp>(op);
        provide && !names.insert(provide.getNameAttr()).second)
      return op.emitOpError("gives a name that is provided already");
  }
  return success();
}

PassesOp mid::findPasses(ModuleOp module) {
  auto passes = module.getOps<PassesOp>();
  return passes.empty() ? nullptr : *passes.begin();
}

LogicalResult PassesOp::verify() {
  if (findPasses((*this)->getParentOfType<ModuleOp>()) != *this)
    return emitOpError("must be the only one in its module");
  if (getPart() > getWhole())
    return emitOpError("cannot take more than the whole batch");
  return success();
}
