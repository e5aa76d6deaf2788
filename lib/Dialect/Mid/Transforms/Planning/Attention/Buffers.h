//===- Buffers.h - How attention's matrices lie on a tile -------*- C++ -*-===//
//
// All matrices here have a row for each query, whichever way they are stored,
// so one set of loops serves both orientations of the products.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_BUFFERS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_BUFFERS_H

#include "tile/Planner/Nest.h"
#include "tile/Target/Layout/StorageOrder.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/MathExtras.h"

namespace tile::mid::attention {

using planner::kScratchBuffer;
using planner::Place;

constexpr int64_t kPanel = kPanelColumns;

inline std::string getTypedName(StringRef name, ScalarType type) {
  return (name + "_" + stringifyScalarType(type)).str();
}

inline Place advance(Place place, ScalarType type, int64_t elements) {
  return {place.buffer, place.offset + elements * getByteSize(type)};
}

/// Rows in panels, if the queries are the kernel's columns, or else all in one.
struct Rows {
  Rows(int64_t count, bool swapped)
      : panels(swapped ? count / kPanel : 1), height(count / panels),
        swapped(swapped) {}

  int64_t size() const { return panels * height; }

  /// The strides of a product with so many columns: by panel of rows, row,
  /// panel of columns, and column.
  Index getProductStrides(int64_t columns) const {
    if (swapped)
      return {columns * kPanel, 1, kPanel * kPanel, kPanel};
    return {0, kPanel, height * kPanel, 1};
  }
  Index getRowMajorStrides(int64_t row, int64_t column = 1) const {
    return {height * row, row, kPanel * column, column};
  }

  int64_t panels, height;
  bool swapped;
};

/// Hands out the scratch buffer.
class Scratch {
public:
  Place take(ScalarType type, int64_t elements) {
    constexpr int64_t kAlignment = 32;
    int64_t bytes = llvm::alignTo(elements * getByteSize(type), kAlignment);
    return {kScratchBuffer, std::exchange(end, end + bytes)};
  }

private:
  int64_t end = 0;
};

} // namespace tile::mid::attention

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_BUFFERS_H
