//===- FlatBuilder.h - Writes ops in the flat form --------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_FLATBUILDER_H
#define TILE_DIALECT_MID_IR_FLATBUILDER_H

#include "tile/Dialect/Mid/IR/Elements.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace tile::mid {

/// Writes at the insertion point of another builder, such as a pattern's
/// rewriter. Results have rank 1 unless a shape is given. Float operands of
/// different types meet in the wider.
class FlatBuilder {
public:
  FlatBuilder(mlir::OpBuilder &builder, mlir::Location location)
      : builder(builder), location(location) {}

  mlir::Value view(mlir::Value source, const View &view);
  mlir::Value reshape(mlir::Value source, ArrayRef<int64_t> shape);
  /// Converts between floats, or between signed integers. Keeps the shape.
  mlir::Value convert(mlir::Value value, mlir::Type elementType);

  /// A tensor of `elements`, converted to `elementType` if there is one.
  mlir::Value get(const Elements &elements, ArrayRef<int64_t> shape,
                  mlir::Type elementType = {});
  mlir::Value get(const Elements &elements, mlir::Type elementType = {}) {
    return get(elements, elements.size(), elementType);
  }
  /// A tensor of `elements` that can stand in for `value`.
  mlir::Value getLike(const Elements &elements, mlir::Value value) {
    return get(elements, getShapeOf(value), mlir::getElementTypeOrSelf(value));
  }

  mlir::Value splat(mlir::TypedAttr number, ArrayRef<int64_t> shape);
  /// Rounds `number` to `type`.
  mlir::Value real(mlir::Type type, int64_t size, double number);
  mlir::Value integer(mlir::Type type, int64_t size, int64_t number);
  /// Of i64, unless there is a `type`.
  mlir::Value iota(const Strides &values, mlir::Type type = {});

  /// An elementwise op whose operands and result have the type `type`.
  template <typename Op>
  mlir::Value apply(mlir::Type type, ArrayRef<Elements> operands) {
    SmallVector<mlir::Value> values = llvm::map_to_vector(
        operands, [&](const Elements &operand) { return get(operand, type); });
    return builder.createOrFold<Op>(
        location, mlir::TypeRange(values.front().getType()), values);
  }
  template <typename Op>
  mlir::Value apply(const Elements &lhs, const Elements &rhs) {
    return apply<Op>(getWiderType(lhs.getType(), rhs.getType()), {lhs, rhs});
  }
  /// An integer op with a constant.
  template <typename Op>
  mlir::Value apply(const Elements &lhs, int64_t rhs) {
    return apply<Op>(lhs, integer(lhs.getType(), lhs.size(), rhs));
  }
  mlir::Value compare(mlir::arith::CmpFPredicate predicate, const Elements &lhs,
                      const Elements &rhs);
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, const Elements &lhs,
                      int64_t rhs);
  mlir::Value select(const Elements &condition, const Elements &yes,
                     const Elements &no);

  /// Combines each run of `width`, starting from `initial` or else from the
  /// neutral value. Float sums and products are F32 or wider.
  mlir::Value reduce(mlir::arith::AtomicRMWKind kind, const Elements &operand,
                     int64_t width, mlir::TypedAttr initial = {});

  mlir::OpBuilder &builder;
  mlir::Location location;
};

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_FLATBUILDER_H
