//===- Conversions.cpp - Between integers and floats ----------------------===//

#include "Expansions.h"
#include "Ranges.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

/// Rounds an unsigned i64 once. Its leading 32 bits are converted, with the
/// last of them set if any later one is. `sign` is the result's sign bit.
static Term roundWide(Term x, Term sign) {
  Term zeros = x.high().apply<math::CountLeadingZerosOp>();
  Term normal = x << zeros.resize(64);
  Term leading = normal.high() | (normal.low() != 0).resize(32);
  Term scale = (((127 + 32 - zeros) << 23) | sign).bitcast();
  return leading.toFloat<UIToFPOp>() * scale;
}

static Term convertToFloat(Operation *op, Term x, Term) {
  bool isSigned = isa<SIToFPOp>(op);
  if (x.getWidth() == 1) {
    Term result(x.getBuilder(), op->getResult(0));
    return select(x, result.like(isSigned ? -1 : 1), 0);
  }
  if (!isSigned)
    return countUnsignedBits(x) <= 32 ? x.resize(32).toFloat<UIToFPOp>()
                                      : roundWide(x, 0);
  return countSignedBits(x) <= 32
             ? x.resize(32, isSigned).toFloat<SIToFPOp>()
             : roundWide(magnitude(x), x.high() & 0x80000000);
}

Term truncateToUnsigned(Term x, unsigned width) {
  if (width == 32)
    return x.toInteger<FPToUIOp>(32);
  Term high = (x * 0x1p-32).apply<math::TruncOp>();
  Term low = (x - high * 0x1p32).toInteger<FPToUIOp>(32);
  return join(low, high.toInteger<FPToUIOp>(32));
}

/// Saturates, and takes NaN to 0. The hardware would fault at either.
static Term convertToInteger(Operation *op, Term x, Term) {
  bool isSigned = isa<FPToSIOp>(op);
  unsigned width = getWidth(op->getResult(0).getType());
  unsigned bits = width - isSigned;
  float end = std::ldexp(1.0F, bits);

  Term fitting =
      isSigned ? larger(select(x == x, x, 0), -end) : select(x > 0, x, 0);
  fitting = smaller(fitting, std::floor(std::nextafter(end, 0.0F)));

  Term whole;
  if (!isSigned) {
    whole = truncateToUnsigned(fitting, std::max(width, 32U));
  } else if (width <= 32) {
    whole = fitting.toInteger<FPToSIOp>(32);
  } else {
    Term sign = shiftSigned(fitting.bitcast(), 31).resize(64, isSigned);
    whole = (truncateToUnsigned(magnitude(fitting), 64) ^ sign) - sign;
  }
  // The largest integer of a wide type is no float.
  if (width >= 32)
    whole = select(x >= end, llvm::maxUIntN(bits), whole);
  return whole.resize(width);
}

void populateConversions(RewritePatternSet &patterns) {
  addExpansion(patterns, SIToFPOp::getOperationName(), convertToFloat);
  addExpansion(patterns, UIToFPOp::getOperationName(), convertToFloat);
  addExpansion(patterns, FPToSIOp::getOperationName(), convertToInteger);
  addExpansion(patterns, FPToUIOp::getOperationName(), convertToInteger);
}

} // namespace tile::worker::legalize
