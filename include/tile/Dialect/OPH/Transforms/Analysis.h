//===- Analysis.h - What passes need to know of a layer ---------*- C++ -*-===//

#ifndef TILE_DIALECT_OPH_TRANSFORMS_ANALYSIS_H
#define TILE_DIALECT_OPH_TRANSFORMS_ANALYSIS_H

#include "tile/Dialect/OPH/IR/OPHOps.h"

namespace tile::oph {

/// The range of each integer in a layer. A layer has no control flow, so one
/// pass in order finds what MLIR's dataflow solver would.
class ValueRanges {
public:
  explicit ValueRanges(LayerOp layer);

  /// A value made after the analysis has the whole range of its type.
  mlir::ConstantIntRanges get(mlir::Value value) const;

private:
  llvm::DenseMap<mlir::Value, mlir::ConstantIntRanges> ranges;
};

/// Finds the ops of a fused layer that matter only when one condition holds:
/// the effects under it, and what nothing but those effects needs.
class Branches {
public:
  explicit Branches(LayerOp layer);

  /// Returns the condition of `op`, or null if every attempt runs it.
  mlir::Value getConditionOf(mlir::Operation *op) const {
    return conditions.lookup(op);
  }

private:
  llvm::DenseMap<mlir::Operation *, mlir::Value> conditions;
};

/// Returns whether two attempts of a fused layer that share a plaquette must
/// keep their order. Those that share a port always keep it. That covers seams,
/// and internal faces, any two seams of which meet in a port. Carriers hold
/// only counters, and additions commute.
bool ordersByPlaquette(LayerOp layer);

} // namespace tile::oph

#endif // TILE_DIALECT_OPH_TRANSFORMS_ANALYSIS_H
