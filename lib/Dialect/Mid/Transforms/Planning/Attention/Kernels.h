//===- Kernels.h - The calls of streamed attention --------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_KERNELS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_KERNELS_H

#include "tile/Dialect/Mid/Transforms/OpKernels.h"
#include "tile/Planner/Attention.h"

namespace tile::mid {

/// As the attributes of mid.partial_attention.
struct Scoring {
  planner::Attention attention;
  /// The op, if it has a body.
  mlir::Operation *body;
  bool isHiding;
  std::optional<Strides> lastKeys;
  float scale;
  OpKernels::Fp8Scale fp8Scale;
};

/// parts, statistics <- queries, keys, values, masks; for one shard of the
/// parts.
planner::Calls getAttendCalls(OpKernels &kernels, const Scoring &scoring,
                              const planner::RoundForms &forms, int64_t shard);

/// As the attributes of mid.join_attention and mid.merge_attention.
struct Merging {
  bool isDivided;
  bool isGuarded = false;

  /// Whether the parts are the result: one range has the whole weight, and
  /// zeros where a row saw no key.
  bool isFinal(int64_t ranges) const {
    return ranges == 1 && isDivided && isGuarded;
  }
};

/// parts, statistics <- two such pairs
planner::Calls getJoinCalls(OpKernels &kernels, const Merging &merging,
                            const planner::Form &parts, int64_t shard);

/// y <- parts, statistics
planner::Calls getMergeCalls(OpKernels &kernels, const Merging &merging,
                             const planner::MergeForms &forms, int64_t shard);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_ATTENTION_KERNELS_H
