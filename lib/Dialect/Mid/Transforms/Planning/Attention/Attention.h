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

/// Reorders the rows of a causal `op`, so that each tile gets early and late
/// ones alike, and so skips its share of the keys.
void interleaveQueries(mlir::RewriterBase &rewriter, AttentionOp op,
                       int numTiles);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_ATTENTION_H
