//===- Recipe.cpp - The invariants of a recipe ----------------------------===//

#include "tile/Package/Recipe.h"

#include "tile/Support/Error.h"
#include "tile/Target/Layout/Limits.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace tile;
using Kind = RecipeStep::Kind;
using Operands = ArrayRef<const RecipeStep *>;

SmallVector<ScalarType>
ElementBody::getTypes(ArrayRef<ScalarType> inputs) const {
  SmallVector<ScalarType> types(inputs);
  for (const ScalarStep &step : llvm::concat<const ScalarStep>(initial, steps))
    types.push_back(step.type);
  return types;
}

std::optional<ScalarOperation>
ElementBody::getOperation(const ScalarStep &step, ArrayRef<ScalarType> types) {
  SmallVector<LaneType, 3> operands;
  for (uint32_t operand : step.operands) {
    if (operand >= types.size())
      return std::nullopt;
    operands.push_back(types[operand]);
  }
  return ScalarOperation::get(step.op, operands, step.type);
}

static bool isConstant(const ScalarStep &step) {
  return step.op == ScalarStep::kConstant && step.operands.empty() &&
         llvm::isUIntN(LaneType(step.type).width, step.number);
}

static bool hasValidScalars(const RecipeStep &step, Operands operands) {
  const ElementBody &body = step.body;
  SmallVector<ScalarType> types = body.getTypes(llvm::map_to_vector(
      operands, [](const RecipeStep *operand) { return operand->type; }));
  size_t known = operands.size() + body.initial.size();
  for (const ScalarStep &scalar : body.steps) {
    bool isIndex = scalar.op == ScalarStep::kIndex && scalar.operands.empty() &&
                   scalar.type == ScalarType::I64 &&
                   scalar.number < step.shape.size();
    if (!isIndex && !isConstant(scalar) &&
        !ElementBody::getOperation(scalar, ArrayRef(types).take_front(known)))
      return false;
    ++known;
  }
  auto wanted = llvm::map_to_vector(
      body.initial, [](const ScalarStep &initial) { return initial.type; });
  if (wanted.empty())
    wanted = {step.type};
  return wanted.front() == step.type &&
         llvm::all_of(body.initial, isConstant) &&
         std::ranges::equal(body.results, wanted,
                            [&](uint32_t result, ScalarType type) {
                              return result < known && types[result] == type;
                            });
}

static bool hasValidBody(const RecipeStep &step, Operands operands) {
  ArrayRef<int64_t> shape = step.shape, extents = step.body.extents;
  if (extents.empty() != step.body.initial.empty() ||
      extents.size() > shape.size() ||
      getNumElements(shape.take_back(extents.size())) != 1)
    return false;
  Shape visited(shape.drop_back(extents.size()));
  llvm::append_range(visited, extents);
  auto stretches = [&](const RecipeStep *operand) {
    return std::ranges::equal(
        operand->shape, visited,
        [](int64_t from, int64_t to) { return from == to || from == 1; });
  };
  return isValidShape(visited) &&
         getNumElements(visited) <= kMostRecipeElements &&
         llvm::all_of(operands, stretches) && hasValidScalars(step, operands);
}

static bool hasValidIota(const RecipeStep &step) {
  const Strides &iota = step.iota;
  ViewStep read{ViewStep::Kind::Linear, iota.extents, {iota.getIndex()}};
  return (step.type == ScalarType::I32 || step.type == ScalarType::I64) &&
         !llvm::errorToBool(getCheckedView({1}, read).takeError()) &&
         iota.size() == getNumElements(step.shape);
}

static bool isValidContraction(const RecipeStep &step, const RecipeStep &lhs,
                               const RecipeStep &rhs) {
  return isFloat(step.type) && isFloat(lhs.type) && isFloat(rhs.type) &&
         lhs.shape.size() == 2 && lhs.shape == rhs.shape &&
         getNumElements(lhs.shape) <= kMostRecipeProducts &&
         step.shape == Shape{lhs.shape[0]};
}

static bool isValidGather(const RecipeStep &step, const RecipeStep &table,
                          const RecipeStep &indices) {
  return table.type == step.type && table.shape.size() == 2 &&
         indices.type == ScalarType::I32 && indices.shape.size() == 2 &&
         indices.shape[1] == 1 &&
         step.shape == Shape{indices.shape[0], table.shape[1]};
}

static bool suits(const RecipeStep &step, Operands operands) {
  size_t element = getByteSize(step.type);
  bool keepsType = operands.size() == 1 && operands[0]->type == step.type;
  switch (step.kind) {
  case Kind::Source:
    return operands.empty() && canHold(step.type, step.shape, step.numberKind);
  case Kind::Constant:
    return operands.empty() &&
           (step.data.size() == element ||
            step.data.size() == element * getNumElements(step.shape));
  case Kind::Iota:
    return operands.empty() && hasValidIota(step);
  case Kind::View:
    return keepsType && step.view.getShape() == ArrayRef(step.shape) &&
           step.view.getSourceShape() == ArrayRef(operands[0]->shape);
  case Kind::Body:
    return hasValidBody(step, operands);
  case Kind::Contract:
    return operands.size() == 2 &&
           isValidContraction(step, *operands[0], *operands[1]);
  case Kind::Gather:
    return operands.size() == 2 &&
           isValidGather(step, *operands[0], *operands[1]);
  case Kind::Assert:
  case Kind::Provide:
    return keepsType && operands[0]->shape == step.shape &&
           (step.kind == Kind::Provide || step.type == ScalarType::I1);
  }
  llvm_unreachable("unknown kind of step");
}

llvm::Error tile::verifyRecipe(ArrayRef<RecipeStep> recipe) {
  llvm::StringSet<> provided;
  for (auto [number, step] : llvm::enumerate(recipe)) {
    SmallVector<const RecipeStep *> operands;
    for (uint32_t operand : step.operands)
      if (operand < number && recipe[operand].givesTensor())
        operands.push_back(&recipe[operand]);
    if (operands.size() != step.operands.size() || !isValidShape(step.shape) ||
        !suits(step, operands))
      return makeError("step {0} of the recipe does not suit its operands",
                       number);
    if (step.kind == Kind::Provide && !provided.insert(step.text).second)
      return makeError("the recipe provides '{0}' twice", step.text);
  }
  return llvm::Error::success();
}

std::vector<bool> tile::findDependents(ArrayRef<RecipeStep> recipe,
                                       std::vector<bool> roots) {
  for (auto [number, step] : llvm::enumerate(recipe))
    for (uint32_t operand : step.operands)
      roots[number] = roots[number] || roots[operand];
  return roots;
}
