//===- Division.cpp - Exact integer division, without a divider -----------===//

#include "Expansions.h"
#include "Ranges.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Support/DivisionByConstantInfo.h"

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

Term approximate(Term x) {
  Term low = x.low().toFloat<UIToFPOp>();
  return x.getWidth() == 32 ? low : x.high().toFloat<UIToFPOp>() * 0x1p32 + low;
}

/// Long division, whose digits a float reciprocal estimates. The reciprocal is
/// low by more than all roundings together, so a remainder is never negative,
/// and is short of the truth by less than a part in 2^20.
static Division divideByEstimates(Term dividend, Term divisor) {
  constexpr int kDigitBits = 20;
  Term reciprocal = (1 - 0x1p-21) / approximate(divisor);
  unsigned width = dividend.getWidth();
  Term quotient = dividend.like(0), remainder = dividend;
  for (int bits = countUnsignedBits(dividend); bits > 0; bits -= kDigitBits) {
    Term estimate = approximate(remainder) * reciprocal;
    Term digit =
        truncateToUnsigned(estimate, bits <= 32 ? 32 : 64).resize(width);
    quotient = quotient + digit;
    remainder = remainder - digit * divisor;
  }
  Term onceMore = compare(CmpIPredicate::uge, remainder, divisor);
  return {quotient + onceMore.resize(width),
          select(onceMore, remainder - divisor, remainder)};
}

/// The quotient of an i32, from its product with a fixed-point reciprocal.
static Term divideByConstant(Term dividend, const APInt &divisor) {
  auto magic = llvm::UnsignedDivisionByConstantInfo::get(
      divisor,
      std::min(32 - countUnsignedBits(dividend), divisor.countl_zero()));
  Term quotient =
      ((dividend >> magic.PreShift).resize(64) * magic.Magic.getZExtValue())
          .high();
  if (magic.IsAdd)
    quotient = ((dividend - quotient) >> 1) + quotient;
  return quotient >> magic.PostShift;
}

Division divideUnsigned(Term dividend, Term divisor) {
  APInt constant;
  bool isConstant = matchPattern(divisor, m_ConstantInt(&constant));
  if (dividend.getWidth() == 64 && countUnsignedBits(dividend) <= 32 &&
      countUnsignedBits(divisor) <= 32) {
    auto [quotient, remainder] = divideUnsigned(dividend.low(), divisor.low());
    return {quotient.resize(64), remainder.resize(64)};
  }
  if (isConstant && constant.isPowerOf2())
    return {dividend >> constant.logBase2(), dividend & (divisor - 1)};
  if (!isConstant || dividend.getWidth() == 64)
    return divideByEstimates(dividend, divisor);
  Term quotient = divideByConstant(dividend, constant);
  return {quotient, dividend - quotient * divisor};
}

/// Division by zero gives 0, and leaves 0.
static Division divideAny(Term dividend, Term divisor) {
  Term byZero = divisor == 0;
  dividend = select(byZero, 0, dividend);
  return divideUnsigned(dividend, select(byZero, 1, divisor));
}

static Division divideMagnitudes(Term x, Term y) {
  x = magnitude(x);
  return divideAny(x, magnitude(y));
}

/// `x`, negated if `sign` is negative.
static Term applySign(Term x, Term sign) {
  Term mask = shiftSigned(sign, sign.getWidth() - 1);
  return (x ^ mask) - mask;
}

/// The quotient, one more if `applies` and the division is not exact.
static Term roundUp(Division division, Term applies) {
  Term inexact = division.remainder != 0;
  return division.quotient +
         (inexact & applies).resize(division.quotient.getWidth());
}

static Term divideDown(Term x, Term y) {
  if (!getRange(y).smin().isStrictlyPositive())
    return applySign(roundUp(divideMagnitudes(x, y), (x ^ y) < 0), x ^ y);
  // The complement of a negative x is not, and gives the quotient's complement.
  Term mask = shiftSigned(x, x.getWidth() - 1);
  Term natural = x ^ mask;
  // Ranges cannot tell that this is as short as x.
  if (countSignedBits(x) <= 32)
    natural = natural.low().resize(x.getWidth());
  return divideUnsigned(natural, y).quotient ^ mask;
}

void populateDivision(RewritePatternSet &patterns) {
  using enum Extension;
  expand<DivUIOp>(patterns, Zeros,
                  [](Term x, Term y) { return divideAny(x, y).quotient; });
  expand<RemUIOp>(patterns, Zeros,
                  [](Term x, Term y) { return divideAny(x, y).remainder; });
  expand<CeilDivUIOp>(patterns, Zeros, [](Term x, Term y) {
    return roundUp(divideAny(x, y), true);
  });
  expand<DivSIOp>(patterns, Sign, [](Term x, Term y) {
    return applySign(divideMagnitudes(x, y).quotient, x ^ y);
  });
  expand<RemSIOp>(patterns, Sign, [](Term x, Term y) {
    return applySign(divideMagnitudes(x, y).remainder, x);
  });
  expand<CeilDivSIOp>(patterns, Sign, [](Term x, Term y) {
    return applySign(roundUp(divideMagnitudes(x, y), (x ^ y) >= 0), x ^ y);
  });
  expand<FloorDivSIOp>(patterns, Sign, divideDown);
}

} // namespace tile::worker::legalize
