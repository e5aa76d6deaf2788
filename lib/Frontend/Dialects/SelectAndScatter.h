//===- SelectAndScatter.h - The gradient of overlapping pooling -*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_DIALECTS_SELECTANDSCATTER_H
#define TILE_LIB_FRONTEND_DIALECTS_SELECTANDSCATTER_H

#include "Rewriting.h"

namespace tile::frontend {

/// Rewrites a stablehlo.select_and_scatter without padding into linalg.
mlir::LogicalResult lowerSelectAndScatter(mlir::Operation *op,
                                          mlir::PatternRewriter &rewriter);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_DIALECTS_SELECTANDSCATTER_H
