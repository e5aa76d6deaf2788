//===- MemoryChecks.h - Early bounds on a model's memory --------*- C++ -*-===//
//
// Placement judges what fits, but only after a lowering whose time grows with
// the model. These checks refuse at once a model that is far too large.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_MEMORYCHECKS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_MEMORYCHECKS_H

#include "ModelGraph.h"

namespace tile::mid {

/// What `operand` would take on each tile, spread perfectly.
int64_t getEvenShare(mlir::OpOperand &operand, int numTiles);
/// What the parameters that are read within `scope` take on each tile, at the
/// least.
int64_t getParameterShare(mlir::Operation *scope, int numTiles);
/// The operands of `leastShare` bytes a tile or more that are copied whole from
/// a parameter, because another op of the same entry point reads it too.
SmallVector<mlir::OpOperand *> findParameterCopies(mlir::func::FuncOp function,
                                                   int64_t leastShare,
                                                   int numTiles);

/// Checks the tensors as if they were spread perfectly.
mlir::LogicalResult checkEvenShares(mlir::func::FuncOp function, int numTiles);
/// Checks the least code that the products take under any plan. With the
/// candidates of a `model`, more of it is known.
mlir::LogicalResult checkProgramLength(mlir::func::FuncOp function,
                                       const PinnedGrids &pinned,
                                       const ModelGraph *model = nullptr);
/// Checks the planner's estimate for its best plan.
mlir::LogicalResult checkPlan(mlir::func::FuncOp function,
                              const ModelGraph &model,
                              const planner::Plan &plan);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_MEMORYCHECKS_H
