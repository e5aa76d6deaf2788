//===- SoftFloat.cpp - Taking floats apart, rounding and converting -------===//

#include "SoftFloat.h"

using namespace mlir;

namespace tile::worker::legalize {

/// The mask costs nothing, and spares the shift its guard against long counts.
static Term toCount(Term count, Term x) {
  return (count & (x.getWidth() - 1)).resize(x.getWidth());
}

Term shiftLeft(Term x, Term count) { return x << toCount(count, x); }
Term shiftRight(Term x, Term count) { return x >> toCount(count, x); }

Term shiftRightSticky(Term x, Term count) {
  Term kept = shiftRight(x, count);
  return kept | (shiftLeft(kept, count) != x).resize(x.getWidth());
}

Term countLeadingZeros(Term x) {
  return x.apply<math::CountLeadingZerosOp>().low();
}

Unpacked Unpacked::normalize() const {
  Term shift = countLeadingZeros(significand) - 1;
  return {isNegative, select(significand == 0, -kFarExponent, exponent - shift),
          shiftLeft(significand, shift)};
}

static uint64_t getBits(const APFloat &number) {
  return number.bitcastToAPInt().getZExtValue();
}

FloatFormat::FloatFormat(const llvm::fltSemantics &semantics)
    : width(APFloat::semanticsSizeInBits(semantics)),
      fractionBits(APFloat::semanticsPrecision(semantics) - 1),
      bias(1 - APFloat::semanticsMinExponent(semantics)),
      hasInfinity(APFloat::semanticsHasInf(semantics)),
      hasNegativeZero(APFloat::getZero(semantics, true).isNegative()),
      signBit(uint64_t{1} << (width - 1)),
      beyond(getBits(APFloat::getLargest(semantics)) + 1),
      nan(getBits(APFloat::getQNaN(semantics))) {}

Term FloatFormat::isNegative(Term bits) const { return (bits & signBit) != 0; }

Term FloatFormat::isNaN(Term bits) const {
  if (!hasNegativeZero)
    return bits == nan;
  return getMagnitude(bits) > (hasInfinity ? beyond : beyond - 1);
}

Term FloatFormat::withSign(Term magnitude, Term isNegative) const {
  if (!hasNegativeZero)
    isNegative = isNegative & (magnitude != 0);
  return magnitude | (isNegative.resize(getWordWidth()) << (width - 1));
}

Term FloatFormat::getField(Term magnitude) const {
  return larger((magnitude >> fractionBits).low(), 1);
}

Term FloatFormat::getSignificand(Term magnitude) const {
  Term excess = (getField(magnitude) - 1).resize(getWordWidth());
  return magnitude - (excess << fractionBits);
}

Unpacked FloatFormat::unpack(Term bits) const {
  Term magnitude = getMagnitude(bits);
  Unpacked number =
      Unpacked{isNegative(bits), getField(magnitude) - bias,
               getSignificand(magnitude) << (getWordWidth() - 2 - fractionBits)}
          .normalize();
  if (hasInfinity)
    number.exponent =
        select(magnitude >= beyond, kFarExponent, number.exponent);
  return number;
}

/// Keeps the leading bits of a significand, in a word of another width.
static Term moveToWord(Term significand, unsigned width) {
  if (significand.getWidth() == width)
    return significand;
  if (width == 64)
    return significand.resize(64) << 32;
  return significand.high() | (significand.low() != 0).resize(32);
}

/// Drops the low `count` bits, rounding to nearest even.
static Term roundOff(Term x, int count) {
  return (x + llvm::maxUIntN(count - 1) + ((x >> count) & 1)) >> count;
}

Term FloatFormat::pack(Unpacked number) const {
  Term shortfall = larger(1 - bias - number.exponent, 0);
  number.significand =
      shiftRightSticky(moveToWord(number.significand, getWordWidth()),
                       smaller(shortfall, getWordWidth() - 1));
  return round(number);
}

Term FloatFormat::round(const Unpacked &number) const {
  // The leading bit adds one to the field, and so may a carry of the rounding.
  Term field =
      smaller(larger(number.exponent + (bias - 1), 0), signBit >> fractionBits);
  Term magnitude = (field.resize(getWordWidth()) << fractionBits) +
                   roundOff(moveToWord(number.significand, getWordWidth()),
                            getWordWidth() - 2 - fractionBits);
  return withSign(select(isBelow(magnitude, beyond), magnitude, beyond),
                  number.isNegative);
}

Term FloatFormat::convertFrom(const FloatFormat &source, Term bits) const {
  // As bf16 is the front of an f32, some formats differ only in their length.
  int dropped = source.width - width;
  if (hasInfinity && source.hasInfinity && bias == source.bias)
    return dropped < 0 ? bits << -dropped
                       : select(source.isNaN(bits), (bits >> dropped) | nan,
                                roundOff(bits, dropped));

  Unpacked number = source.unpack(bits);
  bool isNormal = bias >= source.bias + source.fractionBits;
  Term converted = isNormal ? round(number) : pack(number);
  return select(source.isNaN(bits), nan, converted);
}

Term FloatFormat::convertFromInteger(Term x, bool isSigned) const {
  unsigned word = std::max(x.getWidth(), getWordWidth());
  x = x.resize(word, isSigned);
  Term isNegative = (x < 0) & isSigned;
  Term natural = isSigned ? magnitude(x) : x;
  Term zeros = countLeadingZeros(natural);
  Term leading = shiftLeft(natural, zeros);
  return round({isNegative, select(x == 0, -kFarExponent, word - 1 - zeros),
                (leading >> 1) | (leading & 1)});
}

} // namespace tile::worker::legalize
