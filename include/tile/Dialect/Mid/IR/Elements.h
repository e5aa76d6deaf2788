//===- Elements.h - What a tensor holds, whatever its shape -----*- C++ -*-===//
//
// Frontends spell one computation in many ways: with other ranks, with explicit
// copies and broadcasts, in one op or in ten. The flat form has each scalar
// step as one `arith` or `math` op on a whole tensor, and this class reads it
// through views. So one pattern serves every rank and loop order.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_DIALECT_MID_IR_ELEMENTS_H
#define TILE_DIALECT_MID_IR_ELEMENTS_H

#include "tile/Dialect/Mid/IR/Accumulation.h"
#include "tile/Dialect/Mid/IR/MidFlatOps.h"

namespace tile::mid {

struct Term;

/// Whether `op` is scalar arithmetic on whole tensors.
bool isElementwise(mlir::Operation *op);
/// Whether two views are short enough to merge. Without a bound, a chain that
/// does not simplify would take quadratic time.
inline bool mayMerge(const View &first, const View &second) {
  constexpr size_t kMostSteps = 16;
  return first.getSteps().size() + second.getSteps().size() <= kMostSteps;
}
/// Whether `view` does more than reshape.
bool rearranges(const View &view);
/// The value of which `value` is only a view, or `value` itself.
mlir::Value skipViews(mlir::Value value);
/// The same, but only through views that reshape.
mlir::Value skipReshapes(mlir::Value value);
/// Whether `value` holds F16 or F32, in which the card computes.
bool hasCardFloats(mlir::Value value);
/// The wider of two types that are both floats or both integers.
mlir::Type getWiderType(mlir::Type lhs, mlir::Type rhs);

/// Whether `op` is in a function with the attribute `mid.narrow`.
bool isInNarrowFunction(mlir::Operation *op);
/// Whether `rounding` loses no more than an F16 kernel may. Any other is part
/// of what the model computes, as a quantisation is.
bool isIncidental(mlir::arith::TruncFOp rounding);

/// A sequence of elements: a view of a value that is neither a view nor a
/// widening of floats. Making one creates no IR.
class Elements {
public:
  Elements() = default;
  /// The elements of a tensor, in row-major order.
  Elements(mlir::Value value);
  template <typename T>
  Elements(mlir::detail::TypedValue<T> value) : Elements(mlir::Value(value)) {}

  /// Those of `value`, with its extents of 1 stretched to `shape`.
  static Elements broadcast(mlir::Value value, ArrayRef<int64_t> shape);

  explicit operator bool() const { return bool(root); }
  /// Whether both are known to hold the same numbers.
  bool operator==(const Elements &other) const;

  mlir::Value getRoot() const { return root; }
  /// From the root's shape to one dimension.
  const View &getView() const { return rootView; }
  int64_t size() const { return rootView.getShape().front(); }
  /// The root's element type, which may be narrower than that of a reader.
  mlir::Type getType() const { return mlir::getElementTypeOrSelf(root); }

  /// Whether the root's elements are moved, dropped or repeated.
  bool isRearranged() const { return rearranges(rootView); }
  /// The op that gives just these elements, in this order, if it is an `Op`.
  template <typename Op>
  Op getDefiningOp() const {
    return isRearranged() ? Op() : root.getDefiningOp<Op>();
  }
  /// Whether they are a tensor that is known before any call, and that the host
  /// can write without help. A number is not.
  bool isParameter() const;

  /// The number that all of them are, if that is a constant.
  mlir::TypedAttr getNumber() const;
  std::optional<double> getReal() const;
  bool isNumber(double number) const { return getReal() == number; }
  /// The values of a mid.iota, or of an integer constant of moderate size.
  std::optional<Strides> getLinearValues() const;

  /// The elements at the positions `access`.
  Elements view(const Strides &access) const;
  Elements takeFront(int64_t count) const {
    return view(Strides::rowMajor(count));
  }
  /// Repeats each element `width` times.
  Elements stretch(int64_t width) const {
    return view({0, {size(), width}, {1, 0}});
  }

  /// The opposite of `broadcast`: sets to 1 each extent of `shape` along which
  /// the view repeats, and gives the elements that are left.
  Elements shrink(Shape &shape) const;

  /// The digits of a position that the view or the mid.iota tells apart. Those
  /// that it ignores have stride 0.
  Strides getDigits() const;
  /// Whether they are known to ignore the digit `position % outer / inner`.
  /// Looks through elementwise ops.
  bool isUniform(int64_t inner, int64_t outer) const;

  /// Reads `value`, which has the root's size, through the same view.
  Elements withRoot(mlir::Value value) const;
  /// Looks through roundings that are incidental.
  Elements stripRounding() const;
  /// The elementwise op that gives them, looking through roundings and views.
  Term decompose() const;

private:
  mlir::Value root;
  View rootView;
};

/// An elementwise op or none, with its operands seen as its result was.
struct Term {
  mlir::Operation *op = nullptr;
  SmallVector<Elements, 3> operands;

  template <typename... Ops>
  bool is() const {
    return mlir::isa_and_present<Ops...>(op);
  }
};

/// A mid.reduce that only combines each run of `width` elements.
struct PlainReduction {
  ReduceOp op;
  mlir::arith::AtomicRMWKind kind;
  Elements operand;
  int64_t width;
  /// Taking this in again changes no result.
  mlir::TypedAttr initial;

  /// Matches the form that FlatBuilder::reduce writes. `op` may be null.
  static std::optional<PlainReduction> match(mlir::Operation *op);
};

} // namespace tile::mid

#endif // TILE_DIALECT_MID_IR_ELEMENTS_H
