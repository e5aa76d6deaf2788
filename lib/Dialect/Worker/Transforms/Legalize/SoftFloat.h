//===- SoftFloat.h - Floats that are computed on their bits -----*- C++ -*-===//
//
// A float's bits are a term of integers here: an i64 for an f64, and otherwise
// an i32 whose upper bits are zero. Every result is IEEE 754's, rounded to
// nearest even, but for the sign and payload of a NaN.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_SOFTFLOAT_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_SOFTFLOAT_H

#include "Term.h"

namespace tile::worker::legalize {

/// The exponent of an infinity, and minus that of a zero. Adding any true
/// exponent to it leaves it out of range, so these need few cases of their own.
constexpr int kFarExponent = 1 << 13;

/// A number that is not rounded yet. The second bit of the significand's word
/// stands for 2^exponent, and the last is set if any later one would be.
struct Unpacked {
  Term isNegative, exponent, significand;

  /// Moves the significand's leading bit up to the second place.
  Unpacked normalize() const;
};

class FloatFormat {
public:
  explicit FloatFormat(const llvm::fltSemantics &semantics);

  Term isNegative(Term bits) const;
  Term isNaN(Term bits) const;
  Term getMagnitude(Term bits) const { return bits & (signBit - 1); }
  Term withSign(Term magnitude, Term isNegative) const;
  /// The exponent's field, which counts as 1 in a subnormal.
  Term getField(Term magnitude) const;
  /// The fraction, with the leading bit of a normal number.
  Term getSignificand(Term magnitude) const;

  /// Normalizes subnormals. It says nothing of a NaN.
  Unpacked unpack(Term bits) const;
  /// Rounds a normalized number. Overflow gives infinity, or else NaN.
  Term pack(Unpacked number) const;
  /// As `pack`, for a number whose exponent is not below a subnormal's.
  Term round(const Unpacked &number) const;

  Term convertFrom(const FloatFormat &source, Term bits) const;
  Term convertFromInteger(Term x, bool isSigned) const;

  const int width, fractionBits, bias;
  const bool hasInfinity, hasNegativeZero;
  /// `beyond` is the magnitude after the largest: infinity's, or else NaN's.
  const uint64_t signBit, beyond, nan;

private:
  unsigned getWordWidth() const { return std::max(width, 32); }
};

/// Shifts an i32 or i64 by an i32 that is less than its width.
Term shiftLeft(Term x, Term count);
Term shiftRight(Term x, Term count);
/// Sets the result's last bit if any that was shifted out is set.
Term shiftRightSticky(Term x, Term count);
/// The count is an i32.
Term countLeadingZeros(Term x);

/// The result of `op` on f64, from the bits of its first and last operands.
Term computeDouble(mlir::Operation *op, Term x, Term y);

} // namespace tile::worker::legalize

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_SOFTFLOAT_H
