//===- Doubles.cpp - Arithmetic on the bits of f64 ------------------------===//
//
// Quotients and roots are found in long digits that F32 estimates. An estimate
// is always a little low, so what remains is small and not negative, and is
// exact although the products that give it wrap.
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"
#include "SoftFloat.h"

#include "tile/Dialect/Worker/Transforms/Legalize.h"

#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::math;

namespace tile::worker {

bool isLegalizableInF64(Operation *op) {
  return isa<ConstantOp, SelectOp, BitcastOp, AddFOp, SubFOp, MulFOp, DivFOp,
             RemFOp, SqrtOp, RsqrtOp, NegFOp, AbsFOp, CopySignOp, MinimumFOp,
             MaximumFOp, MinNumFOp, MaxNumFOp, CmpFOp, FloorOp, CeilOp, RoundOp,
             RoundEvenOp, TruncOp, ExtFOp, TruncFOp, SIToFPOp, UIToFPOp,
             FPToSIOp, FPToUIOp>(op);
}

namespace legalize {

static const FloatFormat &getF64() {
  static const FloatFormat format(APFloat::IEEEdouble());
  return format;
}

constexpr auto kOne = std::bit_cast<uint64_t>(1.0);
constexpr auto kHalf = std::bit_cast<uint64_t>(0.5);
/// How many bits an unpacked significand has beyond its own 53.
constexpr int kSpareBits = 10;
/// Makes an estimate low by more than eight roundings to F32.
constexpr double kUnderestimate = 1 - 0x1p-21;

static Term isEitherNaN(Term x, Term y) {
  return getF64().isNaN(x) | getF64().isNaN(y);
}

static Term orNaN(Term isInvalid, Term bits) {
  return select(isInvalid, getF64().nan, bits);
}

/// `x`, less `step` if it is at least that.
static Term reduceOnce(Term x, Term step) {
  return select(x < step, x, x - step);
}

//===----------------------------------------------------------------------===//
// Sums and products
//===----------------------------------------------------------------------===//

static Term add(Term x, Term y) {
  const FloatFormat &f64 = getF64();
  Term cancels = (x ^ y) < 0;
  Term swaps = f64.getMagnitude(x) < f64.getMagnitude(y);
  Term leading = select(swaps, y, x);
  Term large = f64.getMagnitude(leading);
  Term small = f64.getMagnitude(select(swaps, x, y));
  Term isInvalid = (large > f64.beyond) | ((small == f64.beyond) & cancels);

  // One place lower than usual, which leaves room for a carry.
  auto getTerm = [&](Term magnitude) {
    return f64.getSignificand(magnitude) << (kSpareBits - 1);
  };
  Term field = f64.getField(large);
  Term aligned = shiftRightSticky(getTerm(small),
                                  smaller(field - f64.getField(small), 63));
  Term sum = getTerm(large) + select(cancels, 0 - aligned, aligned);

  // A subnormal sum stops short of the leading place.
  Term shift = smaller(countLeadingZeros(sum) - 1, field);
  Term exponent = select(sum == 0, -kFarExponent, field - shift + 1 - f64.bias);
  Term isNegative = (leading < 0) & ((sum != 0) | (cancels ^ true));
  return orNaN(isInvalid,
               f64.round({isNegative,
                          select(large == f64.beyond, kFarExponent, exponent),
                          shiftLeft(sum, shift)}));
}

/// The high half of an unsigned product of 128 bits, with a sticky last bit.
static Term multiplyHigh(Term x, Term y) {
  Term x0 = x & 0xFFFFFFFF, y0 = y & 0xFFFFFFFF, x1 = x >> 32, y1 = y >> 32;
  Term lowest = x0 * y0;
  Term first = (lowest >> 32) + x1 * y0;
  Term second = (first & 0xFFFFFFFF) + x0 * y1;
  Term isInexact = (lowest.low() | second.low()) != 0;
  return ((first >> 32) + (second >> 32) + x1 * y1) | isInexact.resize(64);
}

static Term isZeroOrInfinite(const Unpacked &number) {
  return magnitude(number.exponent) == kFarExponent;
}

static Term multiply(Term x, Term y) {
  Unpacked a = getF64().unpack(x), b = getF64().unpack(y);
  Term exponent = a.exponent + b.exponent;
  Term isInvalid = isEitherNaN(x, y) | (isZeroOrInfinite(a) & (exponent == 0));
  Term product = multiplyHigh(a.significand << 1, b.significand);
  Term isLong = product >> 62;
  return orNaN(isInvalid, getF64().pack({(x ^ y) < 0, exponent + isLong.low(),
                                         select(isLong.low() != 0, product,
                                                product << 1)}));
}

//===----------------------------------------------------------------------===//
// Quotients, remainders and roots
//===----------------------------------------------------------------------===//

namespace {
/// Long division by a significand of 53 bits. Remainders are below twice that.
class Divisor {
public:
  static constexpr int kDigitBits = 18, kNumDigits = 3;

  explicit Divisor(Term divisor)
      : divisor(divisor), reciprocal(kUnderestimate / estimate(divisor)) {}

  /// Brings down a digit of zeros.
  Division step(Term remainder) const {
    return divide(remainder << kDigitBits,
                  estimate(remainder) * double{1 << kDigitBits});
  }

  /// The remainder of the product of two remainders.
  Term multiply(Term x, Term y) const {
    Term product = x.like(0);
    for (int place = kNumDigits - 1; place >= 0; --place) {
      Term digit = (y >> place * kDigitBits) & llvm::maxUIntN(kDigitBits);
      product = divide((product << kDigitBits) + x * digit,
                       estimate(product) * double{1 << kDigitBits} +
                           estimate(x) * digit.low().toFloat<UIToFPOp>())
                    .remainder;
    }
    return product;
  }

private:
  /// The leading bits of a remainder, all at the same scale.
  static Term estimate(Term x) { return (x >> 23).low().toFloat<UIToFPOp>(); }

  Division divide(Term wrapped, Term estimated) const {
    Term digit = truncateToUnsigned(estimated * reciprocal, 32).resize(64);
    return {digit, wrapped - digit * divisor};
  }

  Term divisor, reciprocal;
};
} // namespace

/// The significand of a result of 55 bits, which is `whole` or the next integer
/// and a fraction. `remainder` would be `unit` for that next integer.
static Term settle(Term whole, Term remainder, Term unit) {
  whole = whole + (remainder >= unit).resize(64);
  Term isInexact = (remainder != 0) & (remainder != unit);
  return (whole << 8) | isInexact.resize(64);
}

static Term divide(Term x, Term y) {
  Unpacked a = getF64().unpack(x), b = getF64().unpack(y);
  Term exponent = a.exponent - b.exponent;
  Term isInvalid = isEitherNaN(x, y) | (isZeroOrInfinite(a) & (exponent == 0));

  // With a dividend that is not the smaller, the first digit is 1.
  Term dividend = a.significand >> kSpareBits;
  Term divisor = b.significand >> kSpareBits;
  Term isSmaller = dividend < divisor;
  Term remainder = select(isSmaller, dividend << 1, dividend) - divisor;
  Term quotient = x.like(1);
  Divisor by(divisor);
  for (int place = 0; place < Divisor::kNumDigits; ++place) {
    Division digit = by.step(remainder);
    quotient = (quotient << Divisor::kDigitBits) + digit.quotient;
    remainder = digit.remainder;
  }
  return orNaN(isInvalid,
               getF64().pack({(x ^ y) < 0, exponent - isSmaller.resize(32),
                              settle(quotient, remainder, divisor)}));
}

/// As for F32, 2 is raised to the exponents' distance modulo the divisor.
static Term takeRemainder(Term x, Term y) {
  constexpr int kSquarings = 6;
  const FloatFormat &f64 = getF64();
  Unpacked a = f64.unpack(x), b = f64.unpack(y);
  Term distance = a.exponent - b.exponent;
  Term modulus = b.significand >> kSpareBits;

  Divisor by(modulus);
  Term power = shiftLeft(x.like(1), distance >> kSquarings);
  for (int bit = kSquarings - 1; bit >= 0; --bit) {
    power = by.multiply(power, power);
    power = select((distance & (1 << bit)) != 0,
                   reduceOnce(power, modulus) << 1, power);
  }
  Term residue =
      reduceOnce(by.multiply(power, a.significand >> kSpareBits), modulus);

  Term remainder = f64.pack(
      Unpacked{a.isNegative, b.exponent, residue << kSpareBits}.normalize());
  Term isInvalid = (a.exponent == kFarExponent) |
                   (b.exponent == -kFarExponent) | f64.isNaN(y);
  return orNaN(isInvalid, select(distance < 0, x, remainder));
}

static Term takeRoot(Term x) {
  constexpr int kDigitBits = 14;
  const FloatFormat &f64 = getF64();
  Unpacked a = f64.unpack(x);
  Term square = shiftLeft(a.significand >> kSpareBits, a.exponent & 1);

  // The root of `square` has 27 bits, and two digits follow its point.
  Term estimate = approximate(square).apply<SqrtOp>();
  Term root = truncateToUnsigned(estimate * kUnderestimate, 32).resize(64);
  Term remainder = square - root * root;
  Term slope = (kUnderestimate / 2) / estimate;
  for (double scale : {1 << kDigitBits, 1}) {
    Term digit =
        truncateToUnsigned(approximate(remainder) * (slope * scale), 32)
            .resize(64);
    root = root << kDigitBits;
    remainder = (remainder << 2 * kDigitBits) - digit * ((root << 1) + digit);
    root = root + digit;
  }

  Term bits = f64.round({a.isNegative, shiftSigned(a.exponent, 1),
                         settle(root, remainder, (root << 1) + 1)});
  Term isInvalid = a.isNegative & (a.exponent != -kFarExponent);
  return orNaN(isInvalid, select(isZeroOrInfinite(a), x, bits));
}

//===----------------------------------------------------------------------===//
// Whole numbers
//===----------------------------------------------------------------------===//

static Term roundToWhole(Operation *op, Term x) {
  const FloatFormat &f64 = getF64();
  Term magnitude = f64.getMagnitude(x);
  Term exponent = f64.getField(magnitude) - f64.bias;
  Term fraction = shiftRight(x.like(llvm::maxUIntN(f64.fractionBits)),
                             smaller(exponent, f64.fractionBits));

  // What is added before the fraction is cut off, and the least magnitude below
  // 1 that becomes 1.
  Term increment = x.like(0), threshold = kOne;
  if (isa<FloorOp, CeilOp>(op)) {
    Term grows = isa<FloorOp>(op) ? x < 0 : x >= 0;
    increment = select(grows, fraction, 0);
    threshold = select(grows, x.like(1), kOne);
  } else if (isa<RoundOp>(op)) {
    increment = (fraction + 1) >> 1;
    threshold = kHalf;
  } else if (isa<RoundEvenOp>(op)) {
    Term isOdd = (x & (fraction + 1)) != 0;
    increment = ((fraction >> 1) + isOdd.resize(64)) & fraction;
    threshold = kHalf + 1;
  }
  Term belowOne = select(magnitude >= threshold, x.like(kOne), 0);
  return select(exponent < 0, belowOne | (x & f64.signBit),
                (x + increment) & (fraction ^ -1));
}

/// Saturates, and takes NaN to 0.
static Term truncateToInteger(Term x, unsigned width, bool isSigned) {
  const FloatFormat &f64 = getF64();
  Term magnitude = f64.getMagnitude(x);
  Term exponent = f64.getField(magnitude) - f64.bias;
  Term whole = shiftRight(f64.getSignificand(magnitude) << (kSpareBits + 1),
                          63 - exponent);
  // The complement of the largest integer is the least.
  unsigned bits = width - isSigned;
  Term sign = shiftSigned(x, 63);
  whole =
      select(exponent >= bits, sign ^ llvm::maskTrailingOnes<uint64_t>(bits),
             (whole ^ sign) - sign);
  Term isZero = (exponent < 0) | f64.isNaN(x) | ((x < 0) & !isSigned);
  return select(isZero, 0, whole).resize(width);
}

//===----------------------------------------------------------------------===//
// Order
//===----------------------------------------------------------------------===//

/// A signed integer that grows with `x`, and is -1 for -0.
static Term getRank(Term x) { return x ^ (shiftSigned(x, 63) >> 1); }

static Term compareDoubles(CmpFPredicate predicate, Term x, Term y) {
  auto holds = [&](double number) {
    return applyCmpPredicate(predicate, APFloat(number), APFloat(0.0));
  };
  Term isEqual = (x == y) | (getF64().getMagnitude(x | y) == 0);
  Term isLess = getRank(x) < getRank(y);
  Term isUnequal = (isLess & holds(-1)) | ((isLess ^ true) & holds(1));
  return select(isEitherNaN(x, y), holds(kNaN),
                select(isEqual, holds(0), isUnequal));
}

static Term takeExtremum(Operation *op, Term x, Term y) {
  Term takesY = isa<MaximumFOp, MaxNumFOp>(op) ? getRank(x) < getRank(y)
                                               : getRank(y) < getRank(x);
  Term extremum = select(takesY, y, x);
  if (isa<MaximumFOp, MinimumFOp>(op))
    return orNaN(isEitherNaN(x, y), extremum);
  return select(getF64().isNaN(x), y, select(getF64().isNaN(y), x, extremum));
}

Term computeDouble(Operation *op, Term x, Term y) {
  const FloatFormat &f64 = getF64();
  return llvm::TypeSwitch<Operation *, Term>(op)
      .Case([&](AddFOp) { return add(x, y); })
      .Case([&](SubFOp) { return add(x, y ^ f64.signBit); })
      .Case([&](MulFOp) { return multiply(x, y); })
      .Case([&](DivFOp) { return divide(x, y); })
      .Case([&](RemFOp) { return takeRemainder(x, y); })
      .Case([&](SqrtOp) { return takeRoot(x); })
      .Case([&](RsqrtOp) { return divide(x.like(kOne), takeRoot(x)); })
      .Case([&](NegFOp) { return x ^ f64.signBit; })
      .Case([&](AbsFOp) { return f64.getMagnitude(x); })
      .Case([&](CopySignOp) { return f64.getMagnitude(x) | (y & f64.signBit); })
      .Case([&](CmpFOp comparison) {
        return compareDoubles(comparison.getPredicate(), x, y);
      })
      .Case<MinimumFOp, MaximumFOp, MinNumFOp, MaxNumFOp>(
          [&](auto) { return takeExtremum(op, x, y); })
      .Case<FloorOp, CeilOp, RoundOp, RoundEvenOp, TruncOp>(
          [&](auto) { return roundToWhole(op, x); })
      .Case<FPToSIOp, FPToUIOp>([&](auto cast) {
        return truncateToInteger(x, getWidth(cast.getType()),
                                 isa<FPToSIOp>(op));
      })
      .DefaultUnreachable("the op is not implemented in f64");
}

} // namespace legalize
} // namespace tile::worker
