//===- StateModels.h - Plans updates and globals ----------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_MODELS_STATEMODELS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_MODELS_STATEMODELS_H

#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"
#include "tile/Dialect/Mid/Transforms/Updates.h"

namespace tile::mid {

struct ModelGraph;

void attachUpdateModels(mlir::MLIRContext &context);

/// Offers all versions of each tensor that is updated, from loop to result, the
/// layouts that any of their readers want. It can then stay where it is.
void offerReadersLayouts(ModelGraph &model, planner::Router &router,
                         OpKernels &kernels);

/// The node that holds a global, or the globals of a repeat's iterations. Its
/// result is what loads give, and its operands are those of the stores. So one
/// choice of a form binds them all.
struct StateNode {
  int node;
  /// Any op that names the globals.
  StateAccess access;
  /// Each store, and how often it runs.
  SmallVector<std::pair<StateAccess, int64_t>> stores = {};
  /// The form that another entry point has given it, if any.
  const planner::Form *fixed = nullptr;

  /// Offers the node row layouts, and those in which its neighbours so far
  /// would find it, or leave it, in place.
  void listCandidates(planner::Graph &graph, planner::Router &router,
                      OpKernels &kernels) const;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PLANNING_MODELS_STATEMODELS_H
