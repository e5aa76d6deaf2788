//===- Body.h - What a loop nest does at each point -------------*- C++ -*-===//

#ifndef TILE_LIB_UPGRADE_BODY_H
#define TILE_LIB_UPGRADE_BODY_H

#include "tile/Planner/Nest.h"
#include "tile/Target/Layout/StorageOrder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/MapVector.h"

namespace tile::upgrade {

/// Elements in a buffer, with one index for each dimension of a nest.
struct Array {
  ScalarType type;
  planner::Place place;
  /// A dimension without a loop is broadcast.
  SmallVector<StorageLoop, 4> loops = {};
  /// An FP8 element stands for its value times 2^fp8Scale.
  int fp8Scale = 0;
  /// For a table that is gathered from, its elements. Otherwise 0.
  int64_t reach = 0;

  /// One plain loop for each dimension.
  static Array strided(ScalarType type, planner::Place place,
                       ArrayRef<int64_t> strides);
  /// A matrix that is padded as its order needs.
  static Array matrix(ScalarType type, planner::Place place, int64_t rows,
                      int64_t columns, StorageOrder order = {},
                      int fp8Scale = 0);

  /// In elements, of the one at `index` along `dim` and at 0 along the others.
  int64_t getOffset(int dim, int64_t index) const;
  /// The array that starts at that element.
  Array from(int dim, int64_t index) const {
    return shifted(getOffset(dim, index));
  }
  Array shifted(int64_t elements) const;

  /// Whether both have the same elements at the same indices.
  bool operator==(const Array &other) const;
};

/// An F32 value in a body. Its operators append to that body.
struct Real {
  mlir::Value value;
};
Real operator+(Real left, Real right);
Real operator-(Real left, Real right);
Real operator*(Real left, Real right);
Real operator/(Real left, Real right);

/// Builds a computation, and notes what its arguments and results stand for.
class Body {
public:
  explicit Body(mlir::MLIRContext *context);

  mlir::ImplicitLocOpBuilder builder;
  mlir::Type getType(ScalarType type);

  mlir::Value load(const Array &array);
  /// The element at an i32 `position` below the table's reach.
  mlir::Value gather(const Array &table, mlir::Value position);
  void store(const Array &array, mlir::Value value);
  /// As an i32, the byte offset of the current element of `array`.
  mlir::Value count(const Array &array);
  /// A value that the call passes, so that calls which differ in it share code.
  mlir::Value pass(mlir::Type type, uint32_t bits);
  /// Adds an accumulator, and returns what it holds as an iteration starts.
  mlir::Value carry(mlir::TypedAttr initial);
  void update(mlir::Value accumulator, mlir::Value next);

  /// Conversions of any float that keep infinities, except that FP8 saturates.
  Real widen(mlir::Value value);
  mlir::Value narrow(Real real, ScalarType type);

  Real read(const Array &array);
  void write(const Array &array, Real real);
  Real constant(float number);
  Real pass(float number);
  template <typename Op, typename... Reals>
  Real apply(Reals... operands) {
    return {Op::create(builder, operands.value...)};
  }
  /// Combines `term` over the reduction loops.
  template <typename Op>
  Real reduce(float initial, Real term) {
    Real total{carry(builder.getF32FloatAttr(initial))};
    Real next = apply<Op>(total, term);
    update(total.value, next.value);
    return next;
  }
  Real sum(Real term);

  /// Ends the function.
  mlir::func::FuncOp finish();

  SmallVector<Array, 2> outputs, inputs, counters;
  SmallVector<uint32_t, 2> scalars;

private:
  mlir::Value addArgument(size_t position, mlir::Type type);

  mlir::OwningOpRef<mlir::func::FuncOp> function;
  SmallVector<mlir::Value> stored;
  /// Each accumulator's initial and next value.
  llvm::MapVector<mlir::Value, std::pair<mlir::TypedAttr, mlir::Value>>
      accumulators;
};

} // namespace tile::upgrade

#endif // TILE_LIB_UPGRADE_BODY_H
