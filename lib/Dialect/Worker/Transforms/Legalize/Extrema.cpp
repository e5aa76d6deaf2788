//===- Extrema.cpp - Minima and maxima of floats, right at NaN ------------===//

#include "Expansions.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

static Term expandExtremum(Operation *op, Term x, Term y) {
  bool isMaximum = isa<MaximumFOp, MaxNumFOp>(op);
  bool keepsNaN = isa<MaximumFOp, MinimumFOp>(op);
  auto ofNumbers = isMaximum ? larger : smaller;
  if (hasFlag(op, FastMathFlags::nnan))
    return ofNumbers(x, y);

  // Against a constant one comparison does, so that a ReLU is two instructions.
  if (matchPattern(x, m_Constant()))
    std::swap(x, y);
  APFloat limit(0.0);
  bool isLimit = matchPattern(y, m_ConstantFloat(&limit)) && !limit.isNaN();
  if (!keepsNaN) {
    Term wins = isMaximum ? x > y : x < y;
    return select(isLimit ? wins : wins | (y != y), x, y);
  }
  if (!isLimit)
    return select((x != x) | (y != y), kNaN, ofNumbers(x, y));
  // -0 counts as less than +0.
  Term loses = limit.isNegative() ? (isMaximum ? x < y : x >= y)
                                  : (isMaximum ? x <= y : x > y);
  return select(loses, y, x);
}

void populateExtrema(RewritePatternSet &patterns) {
  for (StringRef name :
       {MinimumFOp::getOperationName(), MaximumFOp::getOperationName(),
        MinNumFOp::getOperationName(), MaxNumFOp::getOperationName()})
    addExpansion(patterns, name, expandExtremum);
}

} // namespace tile::worker::legalize
