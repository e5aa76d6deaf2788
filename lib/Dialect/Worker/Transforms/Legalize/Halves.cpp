//===- Halves.cpp - F16 with infinities, on hardware without them ---------===//
//
// Every test here is of F16 lanes, of which an instruction takes twice as many,
// and no mask of one width is needed for lanes of the other.
//
//===----------------------------------------------------------------------===//

#include "Halves.h"

#include "Expansions.h"
#include "Stages.h"

#include "tile/Support/IR/Types.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

/// The least magnitude that rounds to an F16 infinity.
constexpr double kHalfOverflow = 65520;
/// Takes 256 or more past the largest F32.
constexpr double kHuge = 0x1p120;

Term convert(Term x, bool ninf) {
  bool extends = isHalf(x);
  Term result = extends ? x.toFloat<ExtFOp>() : x.toFloat<TruncFOp>(16);
  if (Operation *op = result.getValue().getDefiningOp();
      ninf && isa_and_present<ExtFOp, TruncFOp>(op) &&
      op->getOperand(0) == x.getValue())
    addFlag(op, FastMathFlags::ninf);
  return result;
}

Term clampToFinite(Term x) {
  return smaller(larger(x, -kLargestF16), kLargestF16);
}

template <typename Op>
static Term onHardware(Term x, Term y) {
  return x.apply<Op>(x.like(y).getValue(), FastMathFlags::ninf);
}

// Half of a result rounds as the result would, but still fits where that just
// overflows. So it tells an overflow from a result of 65504.

static Term halve(Term x) { return onHardware<MulFOp>(x, 0.5); }

/// Half of what an addf, subf or mulf gives, or NaN for an infinite operand.
static Term halveResult(Operation *op, Term x, Term y) {
  if (isa<MulFOp>(op))
    return onHardware<MulFOp>(halve(x), y);
  x = halve(x);
  return isa<AddFOp>(op) ? onHardware<AddFOp>(x, halve(y))
                         : onHardware<SubFOp>(x, halve(y));
}

bool roundsToHalf(Operation *op) {
  return isa<AddFOp, SubFOp, MulFOp, TruncFOp>(op) && isHalf(op->getResult(0));
}

Term overflows(ImplicitLocOpBuilder &builder, Operation *op, bool upwards) {
  Term x(builder, op->getOperand(0));
  // Unlike the product alone, the difference is NaN for an infinity.
  Term half = isa<TruncFOp>(op)
                  ? convert(x - x * 0.5)
                  : halveResult(op, x, {builder, op->getOperand(1)});
  return (upwards ? half : magnitude(half)) > kLargestF16 / 2;
}

static Term overflowsOrIsNaN(Term half) {
  return half.create<CmpFOp>(CmpFPredicate::UGT, magnitude(half).getValue(),
                             half.like(kLargestF16 / 2).getValue());
}

/// Where the hardware saturates or gives NaN, comparing the operands tells
/// which infinity is meant. If neither is, NaN was right.
template <typename Op>
static Term addExactly(Op op, Term x, Term y) {
  if (!isHalf(x) || hasFlag(op, FastMathFlags::ninf))
    return {};
  Term isSuspect = overflowsOrIsNaN(halveResult(op, x, y));
  Term result = onHardware<Op>(x, y);
  Term subtrahend = std::is_same_v<Op, SubFOp> ? y : y.apply<NegFOp>();
  result = select(isSuspect & (x > subtrahend), kInfinity, result);
  return select(isSuspect & (x < subtrahend), -kInfinity, result);
}

static Term multiplyExactly(MulFOp op, Term x, Term y) {
  if (!isHalf(x) || hasFlag(op, FastMathFlags::ninf))
    return {};
  Term isInfinite = overflowsOrIsNaN(halveResult(op, x, y));
  for (Term factor : {x, y})
    isInfinite = isInfinite & (magnitude(factor) > 0);
  Term sign = clampToFinite(x);
  sign = onHardware<MulFOp>(sign, clampToFinite(y));
  Term infinity = copySign(kInfinity, sign);
  return select(isInfinite, infinity, onHardware<MulFOp>(x, y));
}

static Term extendExactly(ExtFOp op, Term x) {
  if (hasFlag(op, FastMathFlags::ninf))
    return {};
  if (auto rounding = x.getValue().getDefiningOp<TruncFOp>()) {
    Term single(x.getBuilder(), rounding.getIn());
    return select(magnitude(single) >= kHalfOverflow, single * kHuge,
                  convert(convert(single)));
  }
  // `deficit` is +0 unless x is infinite, so taking it away keeps a -0.
  Term rest = select(magnitude(x) == kInfinity, 0, x);
  Term deficit = convert(onHardware<SubFOp>(rest, clampToFinite(x))) * kHuge;
  return convert(rest) - deficit;
}

static Term truncateExactly(TruncFOp op, Term x) {
  if (hasFlag(op, FastMathFlags::ninf))
    return {};
  Term isInfinite = magnitude(convert(x * 0.5)) > kLargestF16 / 2;
  Term saturated = convert(x);
  return select(isInfinite, copySign(kInfinity, saturated), saturated);
}

void expandHalves(Operation *root) {
  // Extensions go first, as they look for the truncations before them.
  RewritePatternSet extensions(root->getContext());
  expand<ExtFOp>(extensions, extendExactly);
  walkAndApplyPatterns(root, std::move(extensions));

  RewritePatternSet roundings(root->getContext());
  expand<AddFOp>(roundings, addExactly<AddFOp>);
  expand<SubFOp>(roundings, addExactly<SubFOp>);
  expand<MulFOp>(roundings, multiplyExactly);
  expand<TruncFOp>(roundings, truncateExactly);
  walkAndApplyPatterns(root, std::move(roundings));
}

} // namespace tile::worker::legalize
