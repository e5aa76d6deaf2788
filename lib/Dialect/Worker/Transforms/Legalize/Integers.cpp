//===- Integers.cpp - Shifts, comparisons and counts of bits --------------===//

#include "Expansions.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::math;

namespace tile::worker::legalize {

// A count past the width shifts everything out. The hardware would fault.

static Term isShort(Term count) { return isBelow(count, count.getWidth()); }
static Term wrap(Term count) { return count & (count.getWidth() - 1); }

static void populateShifts(RewritePatternSet &patterns) {
  expand<ShLIOp>(patterns, Extension::Zeros, [](Term x, Term count) {
    return select(isShort(count), x << wrap(count), 0);
  });
  expand<ShRUIOp>(patterns, Extension::Zeros, [](Term x, Term count) {
    return select(isShort(count), x >> wrap(count), 0);
  });
  expand<ShRSIOp>(patterns, Extension::Sign, [](Term x, Term count) {
    return shiftSigned(x, select(isShort(count), count, x.getWidth() - 1));
  });
}

static Term compareAny(CmpIOp op, Term x, Term y) {
  if (x.getWidth() >= 32)
    return {};
  using enum CmpIPredicate;
  bool isSigned = llvm::is_contained({slt, sle, sgt, sge}, op.getPredicate());
  x = x.resize(32, isSigned);
  return compare(op.getPredicate(), x, y.resize(32, isSigned));
}

static Term countOnes(Term x) {
  Term low = x.low().apply<CtPopOp>();
  return x.getWidth() == 32 ? low : low + x.high().apply<CtPopOp>();
}

static Term countLeadingZeros(CountLeadingZerosOp op, Term x) {
  Term low = x.low().apply<CountLeadingZerosOp>();
  if (x.getWidth() == 32)
    return low - (32 - getWidth(op.getType()));
  Term high = x.high().apply<CountLeadingZerosOp>();
  return select(high == 32, low + 32, high);
}

static Term countTrailingZeros(CountTrailingZerosOp op, Term x) {
  Term zeros = countOnes((x - 1) & (x ^ -1));
  unsigned width = getWidth(op.getType());
  return width < 32 ? smaller(zeros, width) : zeros;
}

void populateIntegers(RewritePatternSet &patterns) {
  using enum Extension;
  populateShifts(patterns);

  expand<CmpIOp>(patterns, compareAny);
  expand<MinSIOp>(patterns, Sign, smaller);
  expand<MaxSIOp>(patterns, Sign, larger);
  expand<AbsIOp>(patterns, Sign, magnitude);
  expand<MinUIOp>(patterns, Zeros,
                  [](Term x, Term y) { return select(isBelow(x, y), x, y); });
  expand<MaxUIOp>(patterns, Zeros,
                  [](Term x, Term y) { return select(isBelow(x, y), y, x); });

  expand<CtPopOp>(patterns, Zeros, countOnes);
  expand<CountLeadingZerosOp>(patterns, Zeros, countLeadingZeros);
  expand<CountTrailingZerosOp>(patterns, Zeros, countTrailingZeros);

  // Arithmetic on i1 is logic.
  auto add = [](Term x, Term y) { return x.getWidth() == 1 ? x ^ y : Term(); };
  expand<AddIOp>(patterns, add);
  expand<SubIOp>(patterns, add);
  expand<MulIOp>(patterns, [](Term x, Term y) {
    return x.getWidth() == 1 ? x & y : Term();
  });
}

} // namespace tile::worker::legalize
