//===- View.h - A tensor seen through an index map --------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_VIEW_H
#define TILE_TARGET_LAYOUT_VIEW_H

#include "tile/Target/Layout/Shape.h"

#include "llvm/ADT/Hashing.h"

#include <vector>

namespace tile {

/// `offset` plus the dot product of `coefficients` and an index.
struct LinearIndex {
  int64_t offset = 0;
  Index coefficients;

  bool operator==(const LinearIndex &) const = default;
};

struct ViewStep {
  enum class Kind {
    /// Keeps the row-major order of the elements.
    Reshape,
    /// Element i is element `indices(i)` of the source, or zero where that lies
    /// outside it. This covers slices, transposes, broadcasts, reversals,
    /// sliding windows and padding.
    Linear
  };

  Kind kind = Kind::Reshape;
  /// The shape that the step produces.
  Shape shape;
  /// For a linear step, one entry per dimension of its source.
  std::vector<LinearIndex> indices;

  bool operator==(const ViewStep &) const = default;
};

/// A chain of steps that rearrange a tensor without computing on it. Adjacent
/// steps are merged as they are added.
class View {
public:
  View() = default;
  /// The identity on tensors of the given shape.
  explicit View(ArrayRef<int64_t> sourceShape) : sourceShape(sourceShape) {}

  ArrayRef<int64_t> getSourceShape() const { return sourceShape; }
  ArrayRef<int64_t> getShape() const { return getShapeBefore(steps.size()); }
  ArrayRef<ViewStep> getSteps() const { return steps; }
  bool isIdentity() const { return steps.empty(); }

  /// Whether `step` is well formed and applies to this view's result.
  bool canAppend(const ViewStep &step) const;
  View &append(ViewStep step);
  View &append(const View &next);
  View &reshape(ArrayRef<int64_t> shape);
  /// Dimension d of the result is dimension `permutation[d]` of the source.
  View &transpose(ArrayRef<int64_t> permutation);
  /// A box that starts at `offsets`. Whatever lies outside the source is zero.
  View &slice(ArrayRef<int64_t> offsets, ArrayRef<int64_t> shape);

  /// Whether some element may come from outside the source.
  bool mayPad() const;
  /// Whether some element of the source may appear more than once.
  bool mayRepeat() const;

  /// Whether this and another view of the same source may share an element.
  bool mayOverlap(const View &other) const;

  /// Follows a line of the result back to the source. `line` is shortened to
  /// the longest prefix that is still a line there, and becomes that line.
  /// Returns false if the prefix is padding; only its length then has meaning.
  bool traceToSource(Line &line) const;

  bool operator==(const View &) const = default;
  friend llvm::hash_code hash_value(const View &view);

private:
  ArrayRef<int64_t> getShapeBefore(size_t step) const {
    return step == 0 ? sourceShape : steps[step - 1].shape;
  }

  Shape sourceShape;
  std::vector<ViewStep> steps;
};

llvm::hash_code hash_value(const View &view);

} // namespace tile

#endif // TILE_TARGET_LAYOUT_VIEW_H
