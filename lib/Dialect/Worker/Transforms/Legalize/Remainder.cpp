//===- Remainder.cpp - The exact remainder of floats ----------------------===//
//
// With significands a and m, and exponents that differ by d, the remainder's
// significand is a * 2^d mod m. Long division would take up to 13 digits;
// raising 2 to the power d modulo m takes four products.
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {
namespace {
/// Signed i32s modulo a number of 24 bits. Results are congruent to the exact
/// ones, and at most a little larger in magnitude than the modulus.
class Residues {
public:
  explicit Residues(Term modulus)
      : modulus(modulus), reciprocal(1 / toFloat(modulus)) {}

  Term reduce(Term x) const { return subtractMultiple(x, toFloat(x)); }

  /// The product wraps, but what is left of it is a few moduli, and so exact.
  Term multiply(Term x, Term y) const {
    return reduce(subtractMultiple(x * y, toFloat(x) * toFloat(y)));
  }

private:
  static Term toFloat(Term x) { return x.toFloat<SIToFPOp>(); }

  Term subtractMultiple(Term x, Term estimate) const {
    return x - (estimate * reciprocal).toInteger<FPToSIOp>(32) * modulus;
  }

  Term modulus, reciprocal;
};
} // namespace

static Term expandRemainder(Term x, Term y) {
  Term xBits = x.bitcast(), yBits = y.bitcast();
  Term modulus = getSignificand(yBits);
  Term distance = larger(getExponent(xBits) - getExponent(yBits), 0);

  // 2^d is (2^(d / 8))^8 * 2^(d % 8).
  Residues residues(modulus);
  Term power = residues.reduce(1 << (distance >> 3));
  for (int squaring = 0; squaring < 3; ++squaring)
    power = residues.multiply(power, power);
  Term residue = residues.multiply(
      power, residues.reduce(getSignificand(xBits) << (distance & 7)));
  residue = divideUnsigned(residue + (modulus << 1), modulus).remainder;

  Term unit = (yBits & 0x7F800000).bitcast();
  Term remainder = copySign(residue.toFloat<SIToFPOp>() * 0x1p-23 * unit, x);
  Term a = magnitude(x), b = magnitude(y);
  return select((a < kInfinity) & (b > 0), select(a < b, x, remainder), kNaN);
}

void populateRemainder(RewritePatternSet &patterns) {
  expand<RemFOp>(patterns, expandRemainder);
}

} // namespace tile::worker::legalize
