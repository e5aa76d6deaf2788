//===- Sorter.h - Stable sorts of rows --------------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_SORTER_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_SORTER_H

#include "LineBuilder.h"

namespace tile::mid {

/// Rows to sort, of which the first `wanted` results are needed.
struct SortShape {
  int64_t rows, length, wanted;
};

/// The wanted results of each row.
struct Sorted {
  /// Where in its row each came from, as i32.
  mlir::Value positions;
  Values keys, payloads;
};

/// Sorts by ascending signed integers, which fit in `bits`.
Sorted sortByKey(LineBuilder &flat, SortShape shape, mlir::Value key, int bits,
                 mlir::ValueRange payloads = {});

/// Says elementwise whether one set of keys may go before another.
using Comparator =
    function_ref<mlir::Value(mlir::ValueRange, mlir::ValueRange)>;

Sorted sortByComparator(LineBuilder &flat, SortShape shape,
                        mlir::ValueRange keys, Comparator comparator,
                        mlir::ValueRange payloads);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_SORTER_H
