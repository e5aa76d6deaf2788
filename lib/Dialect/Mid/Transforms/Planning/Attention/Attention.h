//===- Attention.h - What the passes know of mid.attention ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_ATTENTION_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_ATTENTION_H

#include "tile/Dialect/Mid/IR/MidAttentionOps.h"
#include "tile/Planner/Attention.h"

namespace tile::mid {

/// The sizes and the types of `op`.
planner::Attention getAttention(AttentionOp op);

/// Replaces `op` by two GEMMs with a softmax between them.
void expandAttention(mlir::RewriterBase &rewriter, AttentionOp op);

/// Whether `op` has few queries, and scores that may as well stay in F32.
bool canMix(AttentionOp op);
/// Replaces such an `op` by a GEMM, a map and a mid.mix.
void expandToMix(mlir::RewriterBase &rewriter, AttentionOp op);

/// Says why `grid` cannot compute `op` on `numTiles` tiles.
llvm::Error checkGrid(MixOp op, const planner::Grid &grid, int numTiles);
void attachMixingModels(mlir::MLIRContext &context);

/// Reorders the rows of a causal `op`, so that each tile gets early and late
/// ones alike, and so skips its share of the keys.
void interleaveQueries(mlir::RewriterBase &rewriter, AttentionOp op,
                       int numTiles);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_ATTENTION_H
