//===- Exponentials.cpp - Relatives of exp, log and tanh ------------------===//
//
// The hardware's own functions cost a few slots each, and are right at zeros,
// infinities and NaN. So these build on them, where a library for a CPU would
// reduce the argument and sum a polynomial.
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"

#include <numbers>

using namespace mlir;
using namespace mlir::math;

namespace tile::worker::legalize {

/// (e^x - 1) / (e^x + 1) is tanh(x / 2), in which nothing cancels.
static Term expMinusOne(Term x) {
  Term ratio = (x * 0.5).apply<TanhOp>();
  return ratio * (x.apply<ExpOp>() + 1);
}

/// Kahan's form: log(u) / (u - 1) barely notices that u = 1 + x was rounded.
static Term logOnePlus(Term x) {
  Term u = x + 1;
  Term kept = u - 1;
  Term correction = select(kept == x, 1, x / kept);
  return select(u == 1, x, u.apply<LogOp>() * correction);
}

static Term logTen(Term x) {
  return x.apply<Log2Op>() * (std::numbers::ln2 / std::numbers::ln10);
}

/// One step of Newton's method mends what the logarithm lost.
static Term cubeRoot(Term x) {
  Term a = magnitude(x);
  Term root = (a.apply<Log2Op>() * (1.0 / 3)).apply<Exp2Op>();
  root = root + (a / (root * root) - root) * (1.0 / 3);
  Term isZeroOrInfinite = a + a == a;
  return select(isZeroOrInfinite, x, copySign(root, x));
}

/// By way of e^(|x| / 2), since e^|x| overflows before the result does.
static Term hyperbolicCosine(Term x) {
  Term root = (magnitude(x) * 0.5).apply<ExpOp>();
  Term rising = root * 0.5 * root;
  return rising + 0.25 / rising;
}

static Term hyperbolicSine(Term x) {
  Term cosine = hyperbolicCosine(x);
  return x.apply<TanhOp>() * cosine;
}

/// log(1 + y), where y tends to 2x. That is log(2x) before y overflows.
static Term logNearDouble(Term x, Term y) {
  Term isLarge = x > 0x1p30;
  Term logarithm = logOnePlus(select(isLarge, x, y));
  return logarithm + select(isLarge, x.like(std::numbers::ln2), 0);
}

static Term areaSine(Term x) {
  Term a = magnitude(x);
  Term square = a * a;
  Term y = a + square / ((square + 1).apply<SqrtOp>() + 1);
  return copySign(logNearDouble(a, y), x);
}

static Term areaCosine(Term x) {
  Term excess = x - 1;
  Term y = excess + (excess * (x + 1)).apply<SqrtOp>();
  return select(x < 1, kNaN, logNearDouble(x, y));
}

static Term areaTangent(Term x) {
  Term a = magnitude(x);
  Term y = a / (1 - a) * 2;
  return copySign(logOnePlus(y) * 0.5, x);
}

/// atanh(erf(x)) is nearly a cubic, and tanh damps the error of a fit to it.
/// The fit keeps growing after erf has reached 1, so it needs no clamp.
static Term errorFunction(Term x) {
  Term slope =
      polynomial(x * x, {1.1283792, 0.10276947, -0.00019270982, -0.0006190793,
                         8.739007e-05, -5.630714e-06, 1.398231e-07});
  return (x * slope).apply<TanhOp>();
}

/// (1 + 2a) e^(a^2) erfc(a) is smooth in (a - 2) / (a + 2).
static Term complementaryErrorFunction(Term x) {
  constexpr double kUnderflow = 10;
  Term a = magnitude(x);
  a = select(a > kUnderflow, kUnderflow, a);
  Term smooth = polynomial((a - 2) / (a + 2),
                           {1.2769784, -0.092763916, -0.16603093, 0.16405457,
                            -0.0542079, -0.00805788, 0.008642, 0.0013145901,
                            -0.0012402079, -0.00040601377});
  Term tail = smooth / (a + a + 1);

  // e^(-a^2) would magnify the rounding of a^2. The square of `head` is exact.
  constexpr double kKeepEightPlaces = 0x1p15;
  Term head = a + kKeepEightPlaces - kKeepEightPlaces;
  tail = tail * ((head - a) * (head + a)).apply<ExpOp>();
  tail = tail * ((0 - head) * head).apply<ExpOp>();
  return select(x < 0, 2 - tail, tail);
}

void populateExponentials(RewritePatternSet &patterns) {
  expand<ExpM1Op>(patterns, expMinusOne);
  expand<Log1pOp>(patterns, logOnePlus);
  expand<Log10Op>(patterns, logTen);
  expand<CbrtOp>(patterns, cubeRoot);
  expand<SinhOp>(patterns, hyperbolicSine);
  expand<CoshOp>(patterns, hyperbolicCosine);
  expand<AsinhOp>(patterns, areaSine);
  expand<AcoshOp>(patterns, areaCosine);
  expand<AtanhOp>(patterns, areaTangent);
  expand<ErfOp>(patterns, errorFunction);
  expand<ErfcOp>(patterns, complementaryErrorFunction);
}

} // namespace tile::worker::legalize
