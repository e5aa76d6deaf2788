//===- Term.h - Formulas that build arithmetic ------------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_TERM_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_TERM_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Builders.h"

#include <concepts>
#include <limits>

namespace tile::worker::legalize {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// A scalar or a vector, whose operators create and fold ops. So an expansion
/// reads as its formula. A literal takes the type of the term beside it.
class Term {
public:
  Term() = default;
  Term(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}
  Term(double literal) : real(literal) {}
  Term(std::integral auto literal) : real(literal), integer(literal) {}

  operator mlir::Value() const { return value; }
  mlir::Value getValue() const { return value; }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  bool isFloat() const;
  unsigned getWidth() const;

  /// `other`, as a constant of this term's type if it is a literal.
  Term like(Term other) const;

  /// An op with this term as its first operand.
  template <typename Op, typename... Rest>
  Term apply(Rest... rest) const {
    return create<Op>(value, rest...);
  }
  /// A conversion to an integer or float type of the given width.
  template <typename Op>
  Term toInteger(unsigned width) const {
    return create<Op>(shape(builder->getIntegerType(width)), value);
  }
  template <typename Op>
  Term toFloat(unsigned width = 32) const {
    return create<Op>(
        shape(width == 16 ? builder->getF16Type() : builder->getF32Type()),
        value);
  }
  /// The integer truncated, or extended with zeros or its sign.
  Term resize(unsigned width, bool isSigned = false) const;
  /// An f32 as an i32, or the reverse.
  Term bitcast() const;
  /// The halves of an i64.
  Term low() const { return resize(32); }
  Term high() const;

  template <typename Op, typename... Arguments>
  Term create(Arguments... arguments) const {
    return {*builder, builder->createOrFold<Op>(arguments...)};
  }

private:
  mlir::Type shape(mlir::Type element) const;

  mlir::ImplicitLocOpBuilder *builder = nullptr;
  mlir::Value value;
  double real = 0;
  int64_t integer = 0;
};

Term operator+(Term x, Term y);
Term operator-(Term x, Term y);
Term operator*(Term x, Term y);
Term operator/(Term x, Term y);
Term operator&(Term x, Term y);
Term operator|(Term x, Term y);
Term operator^(Term x, Term y);

/// A count must be less than the width. `>>` shifts zeros in.
Term operator<<(Term x, Term count);
Term operator>>(Term x, Term count);
Term shiftSigned(Term x, Term count);
/// The high word of two that are shifted left as one.
Term shiftPair(Term high, Term low, Term count);

/// Integers compare as signed. Of floats, only `!=` holds at NaN.
Term operator==(Term x, Term y);
Term operator!=(Term x, Term y);
Term operator<(Term x, Term y);
Term operator<=(Term x, Term y);
Term operator>(Term x, Term y);
Term operator>=(Term x, Term y);
Term compare(mlir::arith::CmpIPredicate predicate, Term x, Term y);
/// Whether x < y as unsigned integers.
Term isBelow(Term x, Term y);

Term select(Term condition, Term then, Term otherwise);
/// The magnitude of an integer is unsigned.
Term magnitude(Term x);
Term copySign(Term x, Term sign);
/// The hardware's minimum and maximum, which say nothing of a NaN's result.
Term smaller(Term x, Term y);
Term larger(Term x, Term y);
/// The i64 of two i32s.
Term join(Term low, Term high);
/// Horner's rule. The constant term comes first.
Term polynomial(Term x, llvm::ArrayRef<double> coefficients);

bool hasFlag(mlir::Operation *op, mlir::arith::FastMathFlags flag);
void addFlag(mlir::Operation *op, mlir::arith::FastMathFlags flag);

/// A scalar's or a vector element's bits.
unsigned getWidth(mlir::Type type);

/// An op like `op`, on other operands and with a result of another type.
mlir::Value cloneWith(mlir::OpBuilder &builder, mlir::Operation *op,
                      mlir::ValueRange operands, mlir::Type type);

} // namespace tile::worker::legalize

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_TERM_H
