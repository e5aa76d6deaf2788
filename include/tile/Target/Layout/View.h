//===- View.h - A tensor seen through an index map --------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_VIEW_H
#define TILE_TARGET_LAYOUT_VIEW_H

#include "tile/Target/Layout/Shape.h"

#include "llvm/ADT/Hashing.h"

#include <optional>
#include <vector>

namespace tile {

struct ViewStep;

/// `offset` plus the dot product of `coefficients` and an index.
struct LinearIndex {
  int64_t offset = 0;
  Index coefficients;

  /// The row-major position in `shape`.
  static LinearIndex position(ArrayRef<int64_t> shape);

  /// The least and the greatest value over `shape`.
  std::pair<int64_t, int64_t> getRange(ArrayRef<int64_t> shape) const;
  /// This function of the indices that a linear step reads.
  LinearIndex after(const ViewStep &step) const;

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

/// The normal form of a linear map to row-major positions. It splits a position
/// into digits of the given extents, and adds each digit times its stride to
/// the offset. Once coalesced, equal functions are equal structs, whatever
/// shapes a model gave its tensors.
struct Strides {
  int64_t offset = 0;
  Shape extents;
  Index strides;

  static Strides of(const LinearIndex &index, ArrayRef<int64_t> shape) {
    return {index.offset, Shape(shape), index.coefficients};
  }
  /// The identity, with one digit per dimension of `shape`.
  static Strides rowMajor(ArrayRef<int64_t> shape) {
    return of(LinearIndex::position(shape), shape);
  }
  /// The index along dimension `dim` of `shape`.
  static Strides digit(ArrayRef<int64_t> shape, size_t dim);

  void append(int64_t extent, int64_t stride) {
    extents.push_back(extent);
    strides.push_back(stride);
  }

  int64_t size() const { return getNumElements(extents); }
  LinearIndex getIndex() const { return {offset, strides}; }
  std::pair<int64_t, int64_t> getRange() const {
    return getIndex().getRange(extents);
  }
  /// The same function with as few digits as possible.
  Strides coalesce() const;

  /// Takes the values as positions in a tensor of the given shape, and gives
  /// their indices there as a linear step. Splits digits where that helps.
  std::optional<ViewStep> locate(ArrayRef<int64_t> shape) const;
  /// This function of the values of `first`.
  std::optional<Strides> after(const Strides &first) const;
  /// The same function with exactly the given extents.
  std::optional<Strides> over(ArrayRef<int64_t> shape) const;

  /// Whether the value ignores the digit `position % outer / inner`.
  bool ignores(int64_t inner, int64_t outer) const;
  /// The place values at which digits begin and end: of all digits, or of those
  /// with stride 0.
  Index getBoundaries() const { return rowMajor(extents).strides; }
  Index getBroadcastBoundaries() const;

  bool operator==(const Strides &) const = default;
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
  /// Reads the elements at the row-major positions `access`, into `shape`.
  View &read(const Strides &access, ArrayRef<int64_t> shape);
  /// Also merges linear steps across the reshapes between them. Views that read
  /// the same positions into the same shape then tend to be equal.
  View &simplify();

  /// The positions that the view reads, if it has one linear step at most and
  /// does not pad.
  std::optional<Strides> getStrides() const;
  /// The digits of the last linear step. Only those that it broadcasts have
  /// stride 0.
  Strides getDigits() const;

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

/// A shape under construction, held as the place values of its dimensions.
class Boundaries {
public:
  explicit Boundaries(int64_t size) : places{1} { add({size}); }

  /// Adds all of `more` if one shape can have them as well, and otherwise none.
  bool add(ArrayRef<int64_t> more);
  /// The shape, which has no extent of 1.
  Shape getShape() const;

private:
  /// Ascending; each divides the next.
  Index places;
};

} // namespace tile

#endif // TILE_TARGET_LAYOUT_VIEW_H
