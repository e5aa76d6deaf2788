//===- Ranges.h - The ranges of integers in the flat form -------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ASSERTIONS_RANGES_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ASSERTIONS_RANGES_H

#include "mlir/Analysis/DataFlow/IntegerRangeAnalysis.h"

namespace tile::mid {

/// Upstream's analysis, which also knows the ops of `mid` that make or move
/// integers, and the bounds that the host checks.
class RangeAnalysis : public mlir::dataflow::IntegerRangeAnalysis {
public:
  using Lattice = mlir::dataflow::IntegerValueRangeLattice;
  using IntegerRangeAnalysis::IntegerRangeAnalysis;

  void setToEntryState(Lattice *lattice) override;
  mlir::LogicalResult
  visitOperation(mlir::Operation *op, llvm::ArrayRef<const Lattice *> operands,
                 llvm::ArrayRef<Lattice *> results) override;
};

/// The least and the greatest element of a mid.iota, or of a mid.constant that
/// holds its elements.
std::optional<mlir::ConstantIntRanges> getExactRange(mlir::Value value);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ASSERTIONS_RANGES_H
