//===- Term.cpp - Formulas that build arithmetic --------------------------===//

#include "Term.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

bool Term::isFloat() const {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

unsigned Term::getWidth() const { return legalize::getWidth(value.getType()); }

Type Term::shape(Type element) const {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.clone(element) : element;
}

Term Term::like(Term other) const {
  if (other.value)
    return other;
  Type element = getElementTypeOrSelf(value);
  TypedAttr constant;
  if (isFloat())
    constant = FloatAttr::get(element, other.real);
  else
    constant =
        IntegerAttr::get(element, APInt(64, other.integer).trunc(getWidth()));
  if (auto vector = dyn_cast<VectorType>(value.getType()))
    constant = DenseElementsAttr::get(vector, ArrayRef<Attribute>(constant));
  return {*builder, ConstantOp::create(*builder, constant)};
}

Term Term::resize(unsigned width, bool isSigned) const {
  if (width == getWidth())
    return *this;
  if (width < getWidth())
    return toInteger<TruncIOp>(width);
  return isSigned ? toInteger<ExtSIOp>(width) : toInteger<ExtUIOp>(width);
}

Term Term::bitcast() const {
  return isFloat() ? toInteger<BitcastOp>(32) : toFloat<BitcastOp>();
}

Term Term::high() const { return (*this >> 32).low(); }

/// Gives a literal the type of the other term.
static void unify(Term &x, Term &y) {
  if (x.getValue())
    y = x.like(y);
  else
    x = y.like(x);
}

template <typename IntegerOp, typename FloatOp = IntegerOp>
static Term combine(Term x, Term y) {
  unify(x, y);
  return x.isFloat() ? x.apply<FloatOp>(y.getValue())
                     : x.apply<IntegerOp>(y.getValue());
}

Term operator+(Term x, Term y) { return combine<AddIOp, AddFOp>(x, y); }
Term operator-(Term x, Term y) { return combine<SubIOp, SubFOp>(x, y); }
Term operator*(Term x, Term y) { return combine<MulIOp, MulFOp>(x, y); }
Term operator/(Term x, Term y) { return combine<DivFOp>(x, y); }
Term operator&(Term x, Term y) { return combine<AndIOp>(x, y); }
Term operator|(Term x, Term y) { return combine<OrIOp>(x, y); }
Term operator^(Term x, Term y) { return combine<XOrIOp>(x, y); }
Term operator<<(Term x, Term count) { return combine<ShLIOp>(x, count); }
Term operator>>(Term x, Term count) { return combine<ShRUIOp>(x, count); }
Term shiftSigned(Term x, Term count) { return combine<ShRSIOp>(x, count); }

Term shiftPair(Term high, Term low, Term count) {
  // In two steps, since 32 - count may be 32.
  return (high << count) | (low >> 1 >> (31 - count));
}

Term compare(CmpIPredicate predicate, Term x, Term y) {
  unify(x, y);
  return x.create<CmpIOp>(predicate, x.getValue(), y.getValue());
}

static Term compare(CmpIPredicate ofIntegers, CmpFPredicate ofFloats, Term x,
                    Term y) {
  unify(x, y);
  return x.isFloat() ? x.create<CmpFOp>(ofFloats, x.getValue(), y.getValue())
                     : compare(ofIntegers, x, y);
}

Term operator==(Term x, Term y) {
  return compare(CmpIPredicate::eq, CmpFPredicate::OEQ, x, y);
}
Term operator!=(Term x, Term y) {
  return compare(CmpIPredicate::ne, CmpFPredicate::UNE, x, y);
}
Term operator<(Term x, Term y) {
  return compare(CmpIPredicate::slt, CmpFPredicate::OLT, x, y);
}
Term operator<=(Term x, Term y) {
  return compare(CmpIPredicate::sle, CmpFPredicate::OLE, x, y);
}
Term operator>(Term x, Term y) {
  return compare(CmpIPredicate::sgt, CmpFPredicate::OGT, x, y);
}
Term operator>=(Term x, Term y) {
  return compare(CmpIPredicate::sge, CmpFPredicate::OGE, x, y);
}
Term isBelow(Term x, Term y) { return compare(CmpIPredicate::ult, x, y); }

Term select(Term condition, Term then, Term otherwise) {
  unify(then, otherwise);
  return condition.apply<SelectOp>(then.getValue(), otherwise.getValue());
}

Term magnitude(Term x) {
  return x.isFloat() ? x.apply<math::AbsFOp>() : x.apply<math::AbsIOp>();
}

Term copySign(Term x, Term sign) { return combine<math::CopySignOp>(x, sign); }

Term smaller(Term x, Term y) {
  Value other = x.like(y);
  return x.isFloat() ? x.apply<MinNumFOp>(other, FastMathFlags::nnan)
                     : x.apply<MinSIOp>(other);
}

Term larger(Term x, Term y) {
  Value other = x.like(y);
  return x.isFloat() ? x.apply<MaxNumFOp>(other, FastMathFlags::nnan)
                     : x.apply<MaxSIOp>(other);
}

Term join(Term low, Term high) {
  return low.resize(64) | (high.resize(64) << 32);
}

Term polynomial(Term x, ArrayRef<double> coefficients) {
  Term sum = coefficients.back();
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = x * sum + coefficient;
  return sum;
}

static FastMathFlags getFlags(Operation *op) {
  auto flagged = dyn_cast<ArithFastMathInterface>(op);
  FastMathFlagsAttr flags = flagged ? flagged.getFastMathFlagsAttr() : nullptr;
  return flags ? flags.getValue() : FastMathFlags::none;
}

bool hasFlag(Operation *op, FastMathFlags flag) {
  return bitEnumContainsAll(getFlags(op), flag);
}

void addFlag(Operation *op, FastMathFlags flag) {
  op->setAttr(cast<ArithFastMathInterface>(op).getFastMathAttrName(),
              FastMathFlagsAttr::get(op->getContext(), getFlags(op) | flag));
}

unsigned getWidth(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth();
}

Value cloneWith(OpBuilder &builder, Operation *op, ValueRange operands,
                Type type) {
  return builder
      .create(op->getLoc(), op->getName().getIdentifier(), operands, type,
              op->getAttrs())
      ->getResult(0);
}

} // namespace tile::worker::legalize
