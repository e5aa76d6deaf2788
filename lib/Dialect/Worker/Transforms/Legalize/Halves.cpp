//===- Halves.cpp - F16 with infinities, on hardware without them ---------===//
//
// The hardware compares and moves F16 infinities, but its arithmetic and its
// conversions read them as NaN, and saturate where they should make one.
//
//===----------------------------------------------------------------------===//

#include "Expansions.h"
#include "Ranges.h"
#include "Stages.h"

#include "tile/Dialect/Worker/Transforms/Legalize.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::math;

namespace tile::worker::legalize {

constexpr double kLargestHalf = 65504;
/// The least magnitude that rounds to an F16 infinity.
constexpr double kHalfOverflow = 65520;
/// Takes 256 or more past the largest F32.
constexpr double kHuge = 0x1p120;

static bool isHalf(Value value) { return getElementTypeOrSelf(value).isF16(); }

static Type getSingleType(Value half) {
  Type single = Float32Type::get(half.getContext());
  auto vector = dyn_cast<VectorType>(half.getType());
  return vector ? vector.clone(single) : single;
}

/// Converts F16 to F32 or back. With `ninf`, it is the hardware's conversion.
static Term convert(Term x, bool ninf = true) {
  bool extends = isHalf(x);
  Term result = extends ? x.toFloat<ExtFOp>() : x.toFloat<TruncFOp>(16);
  if (Operation *op = result.getValue().getDefiningOp();
      ninf && isa_and_present<ExtFOp, TruncFOp>(op) &&
      op->getOperand(0) == x.getValue())
    addFlag(op, FastMathFlags::ninf);
  return result;
}

namespace {
class HalfPromoter {
public:
  void visit(Operation *op);

private:
  Value cloneInSingle(ImplicitLocOpBuilder &builder, Operation *op);
  Value promote(ImplicitLocOpBuilder &builder, Operation *op);
  Term saturate(Term x);

  /// For an F16 value that was computed in F32, the value before rounding. The
  /// next op of a chain takes that, and saves two conversions.
  DenseMap<Value, Value> unrounded;
};
} // namespace

/// Ops that jump or oscillate would magnify a skipped rounding without bound.
static bool needsRoundedOperands(Operation *op) {
  return isa<FloorOp, CeilOp, RoundOp, RoundEvenOp, TruncOp, RemFOp, SinOp,
             CosOp, TanOp, FPToSIOp, FPToUIOp>(op);
}

Value HalfPromoter::cloneInSingle(ImplicitLocOpBuilder &builder,
                                  Operation *op) {
  // The hardware's NaN for an infinity is just what a sine needs.
  bool ninf = hasFlag(op, FastMathFlags::ninf) || isa<SinOp, CosOp, TanOp>(op);
  SmallVector<Value> operands = op->getOperands();
  for (Value &operand : operands) {
    if (!isHalf(operand))
      continue;
    Value single = unrounded.lookup(operand);
    operand = single && !needsRoundedOperands(op)
                  ? single
                  : convert({builder, operand}, ninf).getValue();
  }
  Value result = op->getResult(0);
  return cloneWith(builder, op, operands,
                   isHalf(result) ? getSingleType(result) : result.getType());
}

Value HalfPromoter::promote(ImplicitLocOpBuilder &builder, Operation *op) {
  Value single = cloneInSingle(builder, op);
  if (!isHalf(op->getResult(0)))
    return single;
  Value half = convert({builder, single}, hasFlag(op, FastMathFlags::ninf));
  if (!isa<SIToFPOp, UIToFPOp>(op))
    unrounded[half] = single;
  return half;
}

/// Turns infinities into the largest finite values, and keeps NaN.
Term HalfPromoter::saturate(Term x) {
  if (isNeverInfinite(x))
    return x;
  if (Value single = unrounded.lookup(x))
    return convert({x.getBuilder(), single});
  return select(x != x, x, smaller(larger(x, -kLargestHalf), kLargestHalf));
}

void HalfPromoter::visit(Operation *op) {
  if (!isLegalizable(op) ||
      isa<ConstantOp, BitcastOp, CmpFOp, ExtFOp, TruncFOp>(op) ||
      !(isHalf(op->getResult(0)) || isHalf(op->getOperand(0))))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value result = op->getResult(0);

  // These are exact in F16. They also commute with rounding, so a chain goes on
  // through an F32 copy. Whichever is not used dies.
  if (isa<SelectOp, NegFOp, AbsFOp, CopySignOp, MinimumFOp, MaximumFOp,
          MinNumFOp, MaxNumFOp>(op)) {
    if (llvm::any_of(op->getOperands(),
                     [&](Value x) { return unrounded.contains(x); }))
      unrounded[result] = cloneInSingle(builder, op);
    return;
  }
  if (isa<SIToFPOp, UIToFPOp>(op) && getWidth(op->getOperand(0).getType()) == 1)
    return;

  if (isa<TanhOp>(op) && !hasFlag(op, FastMathFlags::ninf))
    op->setOperand(0, saturate({builder, op->getOperand(0)}));
  if (isa<AddFOp, SubFOp, MulFOp, ExpOp, Exp2Op, LogOp, Log2Op, TanhOp>(op) &&
      isNeverInfinite(result))
    return addFlag(op, FastMathFlags::ninf);

  result.replaceAllUsesWith(promote(builder, op));
  op->erase();
}

void promoteHalves(Operation *root) {
  HalfPromoter promoter;
  root->walk([&](Operation *op) { promoter.visit(op); });
  root->walk([](Operation *op) {
    if (isa<ExtFOp, TruncFOp>(op) && isNeverInfinite(op->getResult(0)))
      addFlag(op, FastMathFlags::ninf);
  });
}

// Both conversions test F16 lanes, of which an instruction takes twice as many,
// and neither needs a mask of one width for lanes of the other.

static Term extendExactly(ExtFOp op, Term x) {
  if (hasFlag(op, FastMathFlags::ninf))
    return {};
  if (auto rounding = x.getValue().getDefiningOp<TruncFOp>()) {
    Term single(x.getBuilder(), rounding.getIn());
    return select(magnitude(single) >= kHalfOverflow, single * kHuge,
                  convert(convert(single)));
  }
  // Where x is finite, `excess` is a zero of its sign.
  Term infinite = magnitude(x) == kInfinity;
  Term excess = copySign(select(infinite, x.like(kLargestHalf), 0), x);
  Term overflow = convert(excess) * kHuge;
  return convert(select(infinite, 0, x)) + overflow;
}

static Term truncateExactly(TruncFOp op, Term x) {
  if (hasFlag(op, FastMathFlags::ninf))
    return {};
  // Half of x rounds as x would, but still fits where x just overflows.
  Term overflows = magnitude(convert(x * 0.5)) > kLargestHalf / 2;
  Term saturated = convert(x);
  return select(overflows, copySign(kInfinity, saturated), saturated);
}

void expandHalfConversions(Operation *root) {
  // Extensions go first, as they look for the truncations before them.
  RewritePatternSet extensions(root->getContext());
  expand<ExtFOp>(extensions, extendExactly);
  walkAndApplyPatterns(root, std::move(extensions));

  RewritePatternSet truncations(root->getContext());
  expand<TruncFOp>(truncations, truncateExactly);
  walkAndApplyPatterns(root, std::move(truncations));
}

} // namespace tile::worker::legalize
