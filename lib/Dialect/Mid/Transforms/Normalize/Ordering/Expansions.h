//===- Expansions.h - Scans, scatters and sorts in flat ops -----*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_EXPANSIONS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_EXPANSIONS_H

#include "Combiner.h"

#include "tile/Dialect/Mid/IR/MidOrderingOps.h"

namespace tile::mid {

/// Each gives the elements of the op's results, or null for an unused one.
mlir::FailureOr<Values> expand(LineBuilder &flat, ScanOp op);
mlir::FailureOr<Values> expand(LineBuilder &flat, ScatterOp op);
mlir::FailureOr<Values> expand(LineBuilder &flat, SortOp op);

/// The running totals of prepared `terms` under an associative combiner. If
/// there are `keys`, sorted along each line and the same for all inner indices,
/// a total starts anew with each key.
mlir::Value scanInBlocks(LineBuilder &flat, const Combiner &combiner,
                         mlir::Value terms, Lines lines, mlir::Value keys = {});

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_EXPANSIONS_H
