//===- Planning.h - The pass that plans a model -----------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_PLANNING_H
#define TILE_DIALECT_MID_TRANSFORMS_PLANNING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"

/// Attaches Plannable and TileLocal to the ops of the mid dialect.
void registerPlanningModels(mlir::DialectRegistry &registry);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_PLANNING_H
