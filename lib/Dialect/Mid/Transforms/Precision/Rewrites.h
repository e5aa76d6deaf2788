//===- Rewrites.h - The steps of the precision passes -----------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_REWRITES_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_REWRITES_H

#include "tile/Dialect/Mid/IR/FlatBuilder.h"

#include "mlir/IR/PatternMatch.h"

namespace tile::mid {

/// Moves f64 variances of narrower values to F32.
void populateVariancePatterns(mlir::RewritePatternSet &patterns);

/// Writes out the softmaxes, layernorms and GELUs that no kernel can take.
void populateExpansionPatterns(mlir::RewritePatternSet &patterns);

/// Writes `op` as its two F16 kernels, and whatever brings its scores there.
mlir::Value splitSoftmax(SoftmaxOp op, FlatBuilder &flat);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_REWRITES_H
