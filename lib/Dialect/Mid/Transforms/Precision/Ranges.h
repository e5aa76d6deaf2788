//===- Ranges.h - Which values may not fit F16 ------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_RANGES_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_RANGES_H

#include "tile/Dialect/Mid/IR/FlatBuilder.h"

namespace tile::mid {

/// What the ops of a function tell about the size of its F32 values. Values
/// that are made later count as harmless.
class RangeAnalysis {
public:
  explicit RangeAnalysis(mlir::Operation *function);

  /// Whether sums may have made `value` too large for F16, although their terms
  /// are not.
  bool isLarge(mlir::Value value) const;
  /// Whether they are computed from a constant beyond F16's range, as masks
  /// are.
  bool isHuge(const Elements &elements) const {
    return ranges.lookup(elements.getRoot()).fromHuge;
  }
  /// Whether they are computed from neither such a constant nor a reduction.
  bool isOrdinary(const Elements &elements) const {
    return !isHuge(elements) && !ranges.lookup(elements.getRoot()).fromSum;
  }

  /// To be called before `value` is erased.
  void forget(mlir::Value value) { ranges.erase(value); }

private:
  struct Range {
    /// How many times larger than their terms sums may have made the value.
    /// Zero if no sum shows in its size.
    double gain = 0;
    bool fromSum = false;
    bool fromHuge = false;
  };

  Range infer(mlir::Operation *op) const;

  llvm::DenseMap<mlir::Value, Range> ranges;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_RANGES_H
