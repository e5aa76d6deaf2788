//===- BodyLifter.h - From a scalar body to ops on tensors ------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_BODYLIFTER_H
#define TILE_DIALECT_MID_TRANSFORMS_BODYLIFTER_H

#include "tile/Dialect/Mid/IR/FlatBuilder.h"

#include "mlir/IR/IRMapping.h"

namespace tile::mid {

/// Does what the `arith` or `math` op `op` does, to other operands, with a
/// result of the given type. `index` counts as `i64`.
mlir::Value applyLike(mlir::OpBuilder &builder, mlir::Location location,
                      mlir::Operation *op, mlir::ValueRange operands,
                      mlir::Type type);

/// The type in which mid holds a scalar of the given type.
mlir::Type getStoredType(mlir::Type scalar);

/// Computes the values of a scalar body at all points of a loop nest at once,
/// each as a flat tensor. The points of a reduction are runs of `width`.
class BodyLifter {
public:
  BodyLifter(FlatBuilder flat, ArrayRef<int64_t> shape, int64_t width = 1)
      : flat(flat), shape(shape), size(getNumElements(shape)), width(width) {}

  int64_t getSize() const { return size; }

  /// Gives `scalar` its value at each point, or one value for all.
  void bind(mlir::Value scalar, mlir::Value tensor);
  /// Gives `scalar` the position along dimension `dim`.
  void bindIndex(mlir::Value scalar, size_t dim) {
    bind(scalar, flat.iota(Strides::digit(shape, dim)));
  }
  /// Makes `accumulator` begin each run at its element of `start`, and go on
  /// with `next`.
  void addAccumulator(mlir::Value accumulator, mlir::Value start,
                      mlir::Value next) {
    accumulators.push_back({accumulator, start, next});
  }

  /// Null if `scalar` depends on an accumulator, or has not been lifted.
  mlir::Value lookUp(mlir::Value scalar) const {
    return tensors.lookupOrNull(scalar);
  }
  /// Lifts a constant or scalar arithmetic, unless it depends on an
  /// accumulator.
  void lift(mlir::Operation *op);

  /// An accumulator that only takes in a term with one associative op.
  struct Combination {
    mlir::arith::AtomicRMWKind kind;
    mlir::Value term;
  };
  std::optional<Combination> matchCombination(unsigned accumulator) const;
  /// Takes the start of an accumulator into the `total` of its terms.
  mlir::Value addStart(unsigned accumulator, mlir::arith::AtomicRMWKind kind,
                       mlir::Value total);

  /// The last value of an accumulator in each run.
  mlir::Value reduce(unsigned accumulator);
  /// Flags that are all true just if `condition` holds at every point, even if
  /// it depends on an accumulator.
  mlir::Value getConditions(mlir::Value condition);

private:
  struct Accumulator {
    mlir::Value current, start, next;
  };

  mlir::Value combine(unsigned accumulator, const Combination &combination);
  mlir::Value fold(const Accumulator &first);

  FlatBuilder flat;
  Shape shape;
  int64_t size, width;
  mlir::IRMapping tensors;
  SmallVector<Accumulator> accumulators;
};

/// Lifts all steps of a body that depend on no accumulator.
BodyLifter liftBody(MapOp op, FlatBuilder flat);
BodyLifter liftBody(ReduceOp op, FlatBuilder flat);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_BODYLIFTER_H
