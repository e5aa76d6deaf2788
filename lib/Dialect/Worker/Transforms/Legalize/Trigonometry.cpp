//===- Trigonometry.cpp - Circular functions and their inverses -----------===//

#include "Expansions.h"

#include <numbers>

using namespace mlir;
using namespace mlir::math;
using std::numbers::pi;

namespace tile::worker::legalize {
namespace {
enum class Wave { Sine, Cosine };
} // namespace

/// pi / 2 - x, in which pi / 2 has more bits than a float.
static Term complement(Term x) {
  constexpr float kHead = pi / 2;
  return kHead - x + (pi / 2 - kHead);
}

// Both reductions give an angle within about pi / 2 of zero, whose sine is the
// wave's value at x.

/// Cody and Waite's, for a value that came from F16. It has under 2^16 quarter
/// turns, so its products with 8-bit pieces of pi are exact.
static Term reduceHalf(Term x, Wave wave) {
  double phase = wave == Wave::Cosine ? 0.5 : 0;
  Term nearest = (x * (1 / pi) + phase).apply<RoundEvenOp>();
  Term halfTurns = nearest - phase;
  for (double piece : {0x1.92p1, 0x1.fap-11, 0x1.54p-19, 0x1.10b462p-29})
    x = x - halfTurns * piece;
  Term turns = nearest * 0.5;
  return x * (1 - magnitude(turns - turns.apply<RoundEvenOp>()) * 4);
}

/// |x| in turns modulo 1, as a fraction of 64 bits, for the bits of a float of
/// magnitude 1 or more. This is Payne and Hanek's way: the exponent picks the
/// 96 bits of 1 / pi that give neither whole turns nor too little to matter.
static Term getTurns(Term bits) {
  // 2^200 / pi.
  SmallVector<Term> words = {0x00000051, 0x7CC1B727, 0x220A94FE, 0x13ABE8FA,
                             0x9A6EE06D, 0xB14ACC9E, 0x21C820FF};
  Term exponent = (bits >> 23) - 127;
  for (int skipped : {2, 1}) {
    Term skips = (exponent & 32 * skipped) != 0;
    for (size_t i = 0; i + skipped < words.size(); ++i)
      words[i] = select(skips, words[i + skipped], bits.like(words[i]));
    words.pop_back_n(skipped);
  }
  auto window = [&](int i) {
    return shiftPair(words[i], words[i + 1], exponent & 31);
  };
  Term significand = getSignificand(bits).resize(64);
  Term least = (significand * window(2).resize(64)) >> 32;
  return least + significand * join(window(1), window(0));
}

static Term reduceSingle(Term x, Wave wave) {
  bool isCosine = wave == Wave::Cosine;
  Term bits = x.bitcast();
  Term turns = getTurns(bits) + (isCosine ? int64_t(1) << 62 : 0);
  Term sign = isCosine ? turns.high() : turns.high() ^ bits;

  // The distance to the nearest half turn.
  Term distance = turns << 1;
  distance = distance ^ shiftSigned(distance, 63);
  Term angle = distance.high().toFloat<arith::UIToFPOp>() * (pi * 0x1p-32);
  angle = angle + distance.low().toFloat<arith::UIToFPOp>() * (pi * 0x1p-64);
  // x - x is NaN unless x is finite.
  angle = copySign(angle, sign.bitcast()) + (x - x);

  Term a = magnitude(x);
  return select(a < 1, isCosine ? complement(a) : x, angle);
}

static Term evaluate(Wave wave, Term x) {
  Term angle = x.getValue().getDefiningOp<arith::ExtFOp>()
                   ? reduceHalf(x, wave)
                   : reduceSingle(x, wave);
  // The zero keeps the sign of sin(-0).
  Term bend = polynomial(angle * angle, {0, -0.1666666, 0.0083330665,
                                         -0.0001980944, 2.6051403e-06});
  return angle + angle * bend;
}

static Term tangent(Term x) {
  Term sine = evaluate(Wave::Sine, x);
  return sine / evaluate(Wave::Cosine, x);
}

/// The angle of a point of the first quadrant. Its `slope`, at most 1, is taken
/// from the vertical where it `isSteep`.
static Term getAngle(Term slope, Term isSteep) {
  Term bend = polynomial(slope * slope,
                         {-0.33333153, 0.19993769, -0.14211023, 0.106658794,
                          -0.07551948, 0.043208692, -0.01636595, 0.0029201885});
  Term angle = slope + slope * slope * bend * slope;
  return select(isSteep, complement(angle), angle);
}

/// The lesser of two magnitudes over the greater, or NaN if either is.
static Term getSlope(Term y, Term x) {
  Term lesser = select(y > x, x, y);
  return lesser / select(y > x, y, x);
}

/// Takes the angle of (|x|, y) to that of (x, y).
static Term mirror(Term angle, Term x) {
  return select(copySign(1, x) < 0, pi - angle, angle);
}

static Term arcTangent(Term x) {
  Term a = magnitude(x);
  return copySign(getAngle(select(a > 1, 1 / a, a), a > 1), x);
}

static Term arcTangent2(Term y, Term x) {
  Term rise = magnitude(y), run = magnitude(x);
  // Two zeros lie on the axis, and two infinities on the diagonal.
  Term slope =
      select(rise == run, select(run > 0, x.like(1), 0), getSlope(rise, run));
  return copySign(mirror(getAngle(slope, rise > run), x), y);
}

/// The other leg of a right triangle whose hypotenuse is 1.
static Term getOtherLeg(Term x) {
  Term below = 1 - x;
  return (below * (x + 1)).apply<SqrtOp>();
}

static Term arcSine(Term x) {
  Term rise = magnitude(x), run = getOtherLeg(x);
  return copySign(getAngle(getSlope(rise, run), rise > run), x);
}

static Term arcCosine(Term x) {
  Term run = magnitude(x), rise = getOtherLeg(x);
  return mirror(getAngle(getSlope(rise, run), rise > run), x);
}

void populateTrigonometry(RewritePatternSet &patterns) {
  expand<SinOp>(patterns, [](Term x) { return evaluate(Wave::Sine, x); });
  expand<CosOp>(patterns, [](Term x) { return evaluate(Wave::Cosine, x); });
  expand<TanOp>(patterns, tangent);
  expand<AsinOp>(patterns, arcSine);
  expand<AcosOp>(patterns, arcCosine);
  expand<AtanOp>(patterns, arcTangent);
  expand<Atan2Op>(patterns, arcTangent2);
}

} // namespace tile::worker::legalize
