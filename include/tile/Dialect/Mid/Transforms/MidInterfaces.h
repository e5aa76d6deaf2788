//===- MidInterfaces.h - How ops take part in planning ----------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_MIDINTERFACES_H
#define TILE_DIALECT_MID_TRANSFORMS_MIDINTERFACES_H

#include "tile/Planner/Graph.h"
#include "tile/Planner/Grid.h"
#include "tile/Planner/Sweep.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace tile::planner {
class Router;
} // namespace tile::planner

namespace tile::mid {

class OpKernels;

using Sweeper = std::function<planner::Sweep(const Shard &)>;

/// What an op may know of its surroundings when it lists its candidates.
struct PlanningContext {
  planner::Router &router;
  OpKernels &kernels;
  /// Layouts in which some operand can be had without moving.
  SmallVector<const Layout *> offers;
  /// Per operand, how it arrives if the host packs it for this use.
  SmallVector<std::optional<planner::Arrival>, 3> arrivals;
  /// The scale at which every user of the first result wants it in FP8.
  std::optional<int> resultFp8Scale;
  /// The grid that the user pinned.
  std::optional<planner::Grid> grid;
  /// What the parameters take on each tile.
  int64_t parameterBytes = 0;
};

/// The form of a value whose type has a layout, and the type of a form.
planner::Form getForm(mlir::Value value);
mlir::RankedTensorType getType(mlir::MLIRContext *context,
                               const planner::Form &form);

/// The scale at which the user of `operand` wants it in FP8, if it does.
std::optional<int> getWantedFp8Scale(mlir::OpOperand &operand);
/// The scale at which every user of `value` wants it in FP8, if there is one.
std::optional<int> getWantedFp8Scale(mlir::Value value);

/// A value as a view of the first value above it that is neither a view nor a
/// cast that the host can do.
struct Origin {
  mlir::Value root;
  View view;
};
Origin getOrigin(mlir::Value value);

/// Whether a planned `value` is a parameter in its home.
bool isUploadedParameter(mlir::Value value);

} // namespace tile::mid

#include "tile/Dialect/Mid/Transforms/MidInterfaces.h.inc"

#endif // TILE_DIALECT_MID_TRANSFORMS_MIDINTERFACES_H
