//===- LineBuilder.h - Flat ops along one dimension -------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_LINEBUILDER_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_LINEBUILDER_H

#include "tile/Dialect/Mid/IR/FlatBuilder.h"

namespace tile::mid {

using Values = SmallVector<mlir::Value, 2>;

/// A shape of three dimensions, whose lines run along the middle one.
struct Lines {
  int64_t outer, length, inner = 1;

  static Lines along(ArrayRef<int64_t> shape, size_t dim) {
    return {getNumElements(shape.take_front(dim)), shape[dim],
            getNumElements(shape.drop_front(dim + 1))};
  }
  int64_t size() const { return outer * length * inner; }
};

/// Adds what the expansions share. Unlike the methods on Elements, these give
/// the element type of their operands even if those are widenings.
class LineBuilder : public FlatBuilder {
public:
  using FlatBuilder::FlatBuilder;

  template <typename Op, typename... Arguments>
  mlir::Value create(Arguments &&...arguments) {
    return builder.createOrFold<Op>(location,
                                    std::forward<Arguments>(arguments)...);
  }
  mlir::Value equal(mlir::Value lhs, mlir::Value rhs) {
    return create<mlir::arith::CmpIOp>(mlir::arith::CmpIPredicate::eq, lhs,
                                       rhs);
  }
  mlir::Value less(mlir::Value lhs, mlir::Value rhs) {
    return create<mlir::arith::CmpIOp>(mlir::arith::CmpIPredicate::slt, lhs,
                                       rhs);
  }
  mlir::Value choose(mlir::Value condition, mlir::Value yes, mlir::Value no) {
    return create<mlir::arith::SelectOp>(condition, yes, no);
  }
  /// `value` where `condition` holds, and elsewhere the integer `number`.
  mlir::Value orElse(mlir::Value condition, mlir::Value value, int64_t number);
  /// An iota of i32.
  mlir::Value count(const Strides &values) {
    return iota(values, builder.getI32Type());
  }
  /// How many conditions hold in each run of `width`, as i32.
  mlir::Value countTrue(mlir::Value conditions, int64_t width);
  mlir::Value bitcast(mlir::Value value, mlir::Type elementType);
  /// The integers that have the bits of `value`.
  mlir::Value getBits(mlir::Value value);

  /// The elements at the positions `access`.
  mlir::Value read(mlir::Value value, const Strides &access);
  Values read(mlir::ValueRange values, const Strides &access);
  /// `length` elements of each line from `offset` on, with zeros outside it.
  mlir::Value window(mlir::Value value, Lines lines, int64_t offset,
                     int64_t length);
  /// Lengthens each line of integers with `number`.
  mlir::Value pad(mlir::Value value, Lines lines, int64_t length,
                  int64_t number);
  /// The runs of `width` in `table` whose numbers are the i32 `rows`.
  mlir::Value gather(mlir::Value table, int64_t width, mlir::Value rows);
  /// Picks from each line of `value` at its own run of i32 `positions`, for all
  /// inner indices alike.
  mlir::Value takeAlong(mlir::Value value, Lines lines, mlir::Value positions);

  /// Applies a scalar `body` elementwise, and returns what becomes of
  /// `results`, which are values in it.
  Values applyBody(mlir::Block &body, mlir::ValueRange arguments,
                   mlir::ValueRange results);
};

inline int64_t getSize(mlir::Value value) {
  return getNumElements(getShapeOf(value));
}

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ORDERING_LINEBUILDER_H
