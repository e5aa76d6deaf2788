//===- Recipe.h - What the host computes from parameters --------*- C++ -*-===//
//
// Work on parameters alone, such as folding a batch norm into a filter, is done
// when they are uploaded. See docs/recipes.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PACKAGE_RECIPE_H
#define TILE_PACKAGE_RECIPE_H

#include "tile/Target/Layout/NumberKind.h"
#include "tile/Target/Layout/ScalarOperation.h"
#include "tile/Target/Layout/View.h"

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tile {

/// The most elements that a recipe stores in one tensor, and the most products
/// in one contraction.
constexpr int64_t kMostRecipeElements = int64_t{1} << 30,
                  kMostRecipeProducts = int64_t{1} << 32;

/// One scalar of a body.
struct ScalarStep {
  /// These two have no operands, but a `number`: the bits of an element, or the
  /// dimension whose index the step gives.
  static constexpr llvm::StringLiteral kConstant = "arith.constant",
                                       kIndex = "mid.index";

  /// One of those, or the name of a ScalarOperation.
  std::string op;
  ScalarType type = ScalarType::F32;
  SmallVector<uint32_t, 3> operands = {};
  uint64_t number = 0;

  bool operator==(const ScalarStep &) const = default;
};

/// The body of a mid.map or a mid.reduce. Its values are numbered: an element
/// of each input, then the accumulators, then the steps.
struct ElementBody {
  /// The trailing dimensions that are reduced, and the constants from which the
  /// accumulators start. A map has neither.
  Shape extents;
  std::vector<ScalarStep> initial;
  std::vector<ScalarStep> steps;
  /// The result, or the accumulators' next values.
  SmallVector<uint32_t, 1> results;

  /// The type of each value.
  SmallVector<ScalarType> getTypes(ArrayRef<ScalarType> inputs) const;
  /// The operation of a step that has operands, if they suit it.
  static std::optional<ScalarOperation>
  getOperation(const ScalarStep &step, ArrayRef<ScalarType> types);

  bool operator==(const ElementBody &) const = default;
};

/// One tensor of a recipe. Each kind means what the mid op of its name does.
struct RecipeStep {
  enum class Kind : uint8_t {
    /// A parameter that the caller gives: an argument, or an elided constant.
    Source,
    Constant,
    Iota,
    View,
    /// A map or a reduce.
    Body,
    Contract,
    Gather,
    /// The last two give no tensor. They have the type of their operand.
    Assert,
    /// Makes its operand the host tensor of the constants of its name.
    Provide
  };

  Kind kind = Kind::Source;
  ScalarType type = ScalarType::F32;
  Shape shape;
  /// The numbers of earlier steps.
  SmallVector<uint32_t, 2> operands;
  /// The name of a source, a constant or what is provided; or the message with
  /// which an assertion fails, or a body that overflows F16.
  std::string text;

  /// Of a source, as in its Binding.
  std::optional<unsigned> position;
  NumberKind numberKind = NumberKind::Plain;
  std::optional<int64_t> indexBound;
  /// Of a constant: all its elements, or one that fills it.
  std::vector<uint8_t> data;
  /// Each of these is for the kind of its name.
  Strides iota;
  View view;
  ElementBody body;

  bool givesTensor() const { return kind < Kind::Assert; }
  bool operator==(const RecipeStep &) const = default;
};

using Recipe = std::vector<RecipeStep>;

/// Checks that each step suits its operands.
llvm::Error verifyRecipe(ArrayRef<RecipeStep> recipe);

/// Which steps are among `roots`, or depend on one.
std::vector<bool> findDependents(ArrayRef<RecipeStep> recipe,
                                 std::vector<bool> roots);

} // namespace tile

#endif // TILE_PACKAGE_RECIPE_H
