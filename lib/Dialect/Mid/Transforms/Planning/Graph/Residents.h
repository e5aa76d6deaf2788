//===- Residents.h - What entry points share on the card --------*- C++ -*-===//
//
// Entry points are planned one after the other. The first to read a parameter
// or a global lays it out as if it were alone, and the others find it there.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_RESIDENTS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_RESIDENTS_H

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Planner/Form.h"
#include "tile/Planner/Grid.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tile::mid {

/// What the calls of `function` run, in the order of planning: first the entry
/// point that does the least work with each weight, since it would spend the
/// largest share of its cycles on fetching them.
SmallVector<mlir::Block *> getPlanningOrder(mlir::func::FuncOp function);

using PinnedGrids = llvm::DenseMap<mlir::Operation *, planner::Grid>;

/// Gives each product in `body` that has no grid yet that of an `earlier` one
/// which does the same work with the same weights, and so finds them in place.
void inheritGrids(mlir::Block &body, const PinnedGrids &earlier,
                  PinnedGrids &grids);

/// What is on the card. Parameters go by their roots in the unplanned model.
class Residents {
public:
  /// A view of what an upload holds.
  struct Place {
    UploadOp upload;
    View view;
  };

  void add(mlir::Value root, UploadOp upload);
  /// Where a reader can find `wanted` of `root`, in `type` or else as FP8 of
  /// the given scale.
  std::optional<Place> find(mlir::Value root, const View &wanted,
                            mlir::Type type, std::optional<int> fp8Scale) const;
  /// Whether some of `wanted` is on the card in `type`.
  bool holdsSomeOf(mlir::Value root, const View &wanted, mlir::Type type) const;

  /// The form of a list of globals, or null.
  const planner::Form *findForm(mlir::Attribute globals) const {
    return forms.lookup(globals);
  }
  void setForm(mlir::Attribute globals, const planner::Form *form) {
    forms[globals] = form;
  }

private:
  /// By what the host supplies, and into how many members that is cut.
  using Key = std::pair<mlir::Value, int64_t>;
  static Key getKey(mlir::Value root);

  llvm::DenseMap<Key, SmallVector<UploadOp, 1>> uploads;
  llvm::DenseMap<mlir::Attribute, const planner::Form *> forms;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_GRAPH_RESIDENTS_H
