//===- Powers.cpp - Powers of floats and of integers ----------------------===//

#include "Expansions.h"
#include "Ranges.h"

#include "mlir/IR/Matchers.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace mlir::math;

namespace tile::worker::legalize {
namespace {
/// A number in two floats. The head has 12 bits, so products of heads are
/// exact.
struct Extended {
  Term head, tail;
};
} // namespace

/// Veltkamp's splitting.
static Term getHead(Term x) {
  Term scaled = x * 4097;
  return scaled - (scaled - x);
}

/// log2 of a positive, finite float, to about 30 bits.
static Extended getPreciseLogarithm(Term x) {
  // x is m * 2^k, with m between sqrt(1/2) and sqrt(2).
  constexpr int kBitsOfRootHalf = 0x3F3504F3;
  Term bits = x.bitcast();
  Term k = shiftSigned(bits - kBitsOfRootHalf, 23);
  Term m = (bits - (k << 23)).bitcast();

  // log(m) is 2 atanh(s), for s = (m - 1) / (m + 1).
  Term above = m - 1, below = m + 1;
  Term head = getHead(above / below), belowHead = getHead(below);
  Term belowTail = m - (belowHead - 1);
  Term tail = (above - head * belowHead - head * belowTail) / below;
  Term s = head + tail;
  Term square = s * s;
  Term series =
      polynomial(square, {0.3333333, 0.20000486, 0.14249395, 0.12139479});
  tail = tail + s * square * series;

  constexpr double kScale = 2 / std::numbers::ln2, kScaleHead = 0x1.716p1;
  Term exact = head * kScaleHead;
  Term rest = head * (kScale - kScaleHead) + tail * kScale;
  Term whole = k.toFloat<arith::SIToFPOp>();
  head = getHead(whole + exact + rest);
  return {head, whole - head + exact + rest};
}

/// a^y, where `a` is not negative and `y` is far from overflow.
static Term raiseMagnitude(Term a, Term y) {
  Extended logarithm = getPreciseLogarithm(a);
  Term yHead = getHead(y);
  Term exact = yHead * logarithm.head;
  Term rest = (y - yHead) * logarithm.head + y * logarithm.tail;

  Term isOrdinary = (a > 0) & (a < kInfinity);
  Term whole = (exact + rest).apply<RoundEvenOp>();
  whole = select(isOrdinary, whole, y * select(a == 0, -kInfinity, a));
  Term fraction = select(magnitude(whole) < 256, exact - whole + rest, 0);

  // The last doubling goes first, since 2^whole may overflow by itself.
  Term step = copySign(1, whole);
  Term power = fraction.apply<Exp2Op>() * step.apply<Exp2Op>();
  return power * (whole - step).apply<Exp2Op>();
}

/// Roots and small whole powers, or else an empty term.
static Term raiseToConstant(Term x, double y) {
  if (std::abs(y) == 0.5) {
    // Unlike a root, the power is positive at -0 and at -infinity.
    Term base = select(x == -kInfinity, kInfinity, x + 0);
    return y > 0 ? base.apply<SqrtOp>() : base.apply<RsqrtOp>();
  }
  if (y < -2 || y > 4 || y != std::trunc(y))
    return {};
  Term base = y < 0 ? 1 / x : x, power = x.like(1);
  for (int bits = std::abs(y); bits != 0; bits >>= 1, base = base * base)
    if (bits & 1)
      power = power * base;
  return power;
}

static Term raiseFloat(Term x, Term y) {
  if (APFloat constant(0.0); matchPattern(y, m_ConstantFloat(&constant)))
    if (Term power = raiseToConstant(x, constant.convertToDouble());
        power.getValue())
      return power;

  // From here on every exponent is even, and takes any base but 1 out of range.
  constexpr double kHugeExponent = 0x1p40;
  y = select(magnitude(y) > kHugeExponent, copySign(kHugeExponent, y), y);
  Term power = raiseMagnitude(magnitude(x), y);

  Term parity = magnitude(y - (y * 0.5).apply<TruncOp>() * 2);
  Term isOdd = parity == 1;
  power = select(isOdd, copySign(power, x), power);
  Term isComplex = (x < 0) & (x > -kInfinity) & (parity != 1) & (parity != 0);
  power = select(isComplex, kNaN, power);
  return select((x == 1) | (y == 0), 1, power);
}

/// (1 + t)^n, where t^4 wraps to 0 and so ends the binomial series.
static Term raiseNearOne(Term t, Term n) {
  constexpr uint64_t kOneThird = 0xAAAAAAAAAAAAAAAB;
  Term sum = (n - 2) * t * kOneThird + 1;
  sum = sum * (n - 1) * (t >> 1) + 1;
  return sum * n * t + 1;
}

/// Squares and multiplies, but not for every bit of the exponent: k squarings
/// take an odd base to 1 modulo 2^(k + 2), and an even one soon to 0.
static Term raiseInteger(Term x, Term y) {
  unsigned bits = countUnsignedBits(y), enough = x.getWidth() / 4 - 2;
  Term power = x.like(1), square = x;
  for (unsigned bit = 0; bit < std::min(bits, enough); ++bit) {
    power = select((y.low() & (1 << bit)) != 0, power * square, power);
    square = square * square;
  }
  if (bits <= enough)
    return power;

  Term rest = y >> enough;
  power = power * raiseNearOne(square - 1, rest);
  Term vanishes = ((x.low() & 1) == 0) & (rest != 0);
  Term isFraction = (y < 0) & (x != 1) & (x != -1);
  return select(vanishes | isFraction, 0, power);
}

void populatePowers(RewritePatternSet &patterns) {
  expand<PowFOp>(patterns, raiseFloat);
  expand<IPowIOp>(patterns, Extension::Sign, raiseInteger);
}

} // namespace tile::worker::legalize
