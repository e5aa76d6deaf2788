//===- RecipeRunner.cpp - Computes parameters from others -----------------===//

#include "tile/HostData/RecipeRunner.h"

#include "tile/HostData/TensorOps.h"
#include "tile/Support/Error.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace tile;
using Kind = RecipeStep::Kind;

namespace {
/// What a step gives: a view of a tensor, or of one element that fills it. So a
/// broadcast takes no memory until some step needs its elements.
struct Viewed {
  HostTensor tensor;
  View view;
  /// The first step behind it that overflowed F16.
  const RecipeStep *overflow = nullptr;

  static Viewed of(HostTensor tensor) {
    View identity(tensor.shape);
    return {std::move(tensor), std::move(identity)};
  }

  bool isOneNumber() const { return tensor.size() == 1 && !view.mayPad(); }
  HostTensor getElements() const {
    return applyView(tensor, view, tensor.type);
  }
  /// A body stretches extents of 1 itself.
  HostTensor getInput() const {
    return isOneNumber()
               ? HostTensor{tensor.type, Shape(view.getShape().size(), 1),
                            tensor.bytes, tensor.owner}
               : getElements();
  }
  /// Where the elements lie in `tensor`, if a contraction can read them there.
  std::optional<Strides> getRows() const {
    if (isOneNumber())
      return Strides{0, {getNumElements(view.getShape())}, {0}};
    std::optional<Strides> positions = view.getStrides();
    return positions && Factor::hasRows(*positions, view.getShape().back())
               ? positions
               : std::nullopt;
  }
  Factor getFactor() const {
    if (std::optional<Strides> positions = getRows())
      return {tensor, *positions};
    return {getElements(), Strides::rowMajor(view.getShape())};
  }
};
} // namespace

/// The most elements in a tensor that `step` stores.
static int64_t countStored(const RecipeStep &step,
                           ArrayRef<const Viewed *> operands) {
  if (step.kind == Kind::View || step.kind == Kind::Constant)
    return 0;
  int64_t most = getNumElements(step.shape);
  for (const Viewed *operand : operands)
    if (step.kind != Kind::Contract || !operand->getRows())
      most = std::max(most, getNumElements(operand->view.getShape()));
  return most;
}

/// For a step that gives a tensor, and is no source.
static Viewed compute(const RecipeStep &step,
                      ArrayRef<const Viewed *> operands) {
  switch (step.kind) {
  case Kind::Constant: {
    bool fills = std::ssize(step.data) == getByteSize(step.type);
    return {{step.type, fills ? Shape() : step.shape, step.data},
            View(step.shape)};
  }
  case Kind::Iota:
    return Viewed::of(makeIota(step.iota, step.type, step.shape));
  case Kind::View:
    return {operands[0]->tensor,
            View(operands[0]->view).append(step.view).simplify()};
  case Kind::Contract:
    return Viewed::of(
        contractRows(operands[0]->getFactor(), operands[1]->getFactor(),
                     operands[0]->view.getShape().back(), step.type));
  case Kind::Gather:
    return Viewed::of(
        gatherRows(operands[0]->getElements(), operands[1]->getElements()));
  default:
    SmallVector<HostTensor> inputs;
    for (const Viewed *operand : operands)
      inputs.push_back(operand->getInput());
    auto [tensor, overflowed] = runBody(step.body, inputs, step.shape);
    bool fails = overflowed && !step.text.empty();
    return {std::move(tensor), View(step.shape), fails ? &step : nullptr};
  }
}

static bool isFinite(const HostTensor &tensor) {
  return llvm::all_of(llvm::seq(tensor.size()), [&](int64_t position) {
    return std::isfinite(tensor.getReal(position));
  });
}

/// For each step, how often the wanted ones and those that they need read it.
static std::vector<int> countReads(ArrayRef<RecipeStep> recipe,
                                   const std::vector<bool> &wanted) {
  std::vector<int> reads(recipe.size());
  for (size_t number = recipe.size(); number-- > 0;) {
    reads[number] += wanted[number] && !recipe[number].givesTensor();
    if (reads[number] > 0)
      for (uint32_t operand : recipe[number].operands)
        ++reads[operand];
  }
  return reads;
}

llvm::Error tile::runRecipe(
    ArrayRef<RecipeStep> recipe, const RecipeSources &sources,
    const std::vector<bool> &wanted,
    function_ref<llvm::Error(const RecipeStep &, const HostTensor &)> provide) {
  std::vector<Viewed> values(recipe.size());
  auto run = [&](size_t number, const RecipeStep &step) -> llvm::Error {
    if (step.kind == Kind::Source) {
      if (!sources.contains(number))
        return makeError("'{0}' has not been set", step.text);
      values[number] = Viewed::of(sources.at(number));
      return llvm::Error::success();
    }
    SmallVector<const Viewed *> operands;
    const RecipeStep *overflow = nullptr;
    for (uint32_t operand : step.operands) {
      operands.push_back(&values[operand]);
      overflow = overflow ? overflow : values[operand].overflow;
    }
    if (countStored(step, operands) > kMostRecipeElements)
      return makeError("step {0} of the recipe needs more than {1} elements",
                       number, kMostRecipeElements);
    if (step.givesTensor()) {
      values[number] = compute(step, operands);
      if (overflow)
        values[number].overflow = overflow;
      return llvm::Error::success();
    }
    HostTensor tensor = operands[0]->getElements();
    if (step.kind == Kind::Assert)
      return llvm::is_contained(tensor.bytes, 0) ? makeError("{0}", step.text)
                                                 : llvm::Error::success();
    if (overflow && !isFinite(tensor))
      return makeError("{0}", overflow->text);
    return provide(step, tensor);
  };

  std::vector<int> reads = countReads(recipe, wanted);
  for (auto [number, step] : llvm::enumerate(recipe)) {
    if (reads[number] == 0)
      continue;
    if (llvm::Error error = run(number, step))
      return error;
    for (uint32_t operand : step.operands)
      if (--reads[operand] == 0)
        values[operand] = {};
  }
  return llvm::Error::success();
}
