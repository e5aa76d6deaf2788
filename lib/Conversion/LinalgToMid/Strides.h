//===- Strides.h - Index maps between flat tensors --------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_LINALGTOMID_STRIDES_H
#define TILE_LIB_CONVERSION_LINALGTOMID_STRIDES_H

#include "tile/Target/Layout/View.h"

#include <optional>

namespace tile::importer {

/// A function of a flat position: splits it into digits of the given extents,
/// and adds each digit times its stride to the offset. Once coalesced, equal
/// functions are equal structs, whatever shapes the model gave its tensors.
struct Strides {
  int64_t offset = 0;
  Shape extents;
  Index strides;

  /// The identity, with one digit per dimension of `shape`.
  static Strides rowMajor(ArrayRef<int64_t> shape);
  /// The index along dimension `dim` of `shape`.
  static Strides digit(ArrayRef<int64_t> shape, size_t dim);

  void append(int64_t extent, int64_t stride) {
    extents.push_back(extent);
    strides.push_back(stride);
  }

  int64_t size() const { return getNumElements(extents); }
  /// The least and the greatest value.
  std::pair<int64_t, int64_t> getRange() const;
  /// The same function with as few digits as possible.
  Strides coalesce() const;

  /// Takes the values as positions in a tensor of the given shape, and gives
  /// their indices there as a linear map. Splits digits where that helps.
  std::optional<ViewStep> locate(ArrayRef<int64_t> shape) const;
  /// This function of the values of `first`.
  std::optional<Strides> after(const Strides &first) const;
  /// The same function with exactly the given extents.
  std::optional<Strides> over(ArrayRef<int64_t> shape) const;

  /// Whether the value ignores the digit `position % outer / inner`.
  bool ignores(int64_t inner, int64_t outer) const;
  /// The place values at which digits begin and end: of all digits, or of those
  /// with stride 0.
  Index getBoundaries() const;
  Index getBroadcastBoundaries() const;

  bool operator==(const Strides &) const = default;
};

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

} // namespace tile::importer

#endif // TILE_LIB_CONVERSION_LINALGTOMID_STRIDES_H
