//===- IndexBounds.h - Indices that the host can check ----------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ASSERTIONS_INDEXBOUNDS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ASSERTIONS_INDEXBOUNDS_H

#include "tile/Dialect/Mid/IR/Elements.h"

namespace tile::mid {

/// The `mid.index_bound` of an argument or a constant.
std::optional<int64_t> getIndexBound(mlir::Value value);
/// Sets it, unless it is lower already.
void tightenIndexBound(mlir::Value value, int64_t bound);

/// Says that an assertion fails, unless all elements that the model reads of
/// `source` lie from 0 to below `bound`.
struct IndexBound {
  /// An argument, a mid.constant or a mid.iota.
  mlir::Value source;
  int64_t bound;
  AssertOp assertion;
};

/// Several assertions may each cover a part of one source. The last of them is
/// then named.
SmallVector<IndexBound> findIndexBounds(ArrayRef<AssertOp> assertions);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ASSERTIONS_INDEXBOUNDS_H
