//===- PromoteHalves.cpp - Chooses between F16 and F32 for each op --------===//

#include "Halves.h"
#include "Ranges.h"
#include "Stages.h"

#include "tile/Dialect/Worker/Transforms/Legalize.h"
#include "tile/Support/IR/Types.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::math;

namespace tile::worker::legalize {

static Type getSingleType(Value half) {
  Type single = Float32Type::get(half.getContext());
  auto vector = dyn_cast<VectorType>(half.getType());
  return vector ? vector.clone(single) : single;
}

namespace {
class HalfPromoter {
public:
  void visit(Operation *op);

private:
  Value cloneInSingle(ImplicitLocOpBuilder &builder, Operation *op);
  Value promote(ImplicitLocOpBuilder &builder, Operation *op);
  Term saturate(Term x);

  /// An F16 value as F32 computes it. The next op of a chain takes that, and
  /// saves two conversions. Whichever form nothing uses is dead code.
  DenseMap<Value, Value> unrounded;
  /// The values that cannot be had in F16 without a conversion.
  DenseSet<Value> converted;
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
  converted.insert(half);
  return half;
}

/// Turns infinities into the largest finite values, and keeps NaN.
Term HalfPromoter::saturate(Term x) {
  if (isNeverInfinite(x))
    return x;
  if (Value single = unrounded.lookup(x); single && converted.contains(x))
    return convert({x.getBuilder(), single});
  return select(x != x, x, clampToFinite(x));
}

void HalfPromoter::visit(Operation *op) {
  if (!isLegalizable(op) ||
      isa<ConstantOp, BitcastOp, CmpFOp, ExtFOp, TruncFOp>(op) ||
      !(isHalf(op->getResult(0)) || isHalf(op->getOperand(0))))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value result = op->getResult(0);
  bool followsConversion = llvm::any_of(
      op->getOperands(), [&](Value x) { return converted.contains(x); });

  // These are exact in F16, and commute with rounding.
  if (isa<SelectOp, NegFOp, AbsFOp, CopySignOp, MinimumFOp, MaximumFOp,
          MinNumFOp, MaxNumFOp>(op)) {
    if (llvm::any_of(op->getOperands(),
                     [&](Value x) { return unrounded.contains(x); }))
      unrounded[result] = cloneInSingle(builder, op);
    if (followsConversion)
      converted.insert(result);
    return;
  }
  if (isa<SIToFPOp, UIToFPOp>(op) && getWidth(op->getOperand(0).getType()) == 1)
    return;

  if (isa<TanhOp>(op) && !hasFlag(op, FastMathFlags::ninf))
    op->setOperand(0, saturate({builder, op->getOperand(0)}));
  if (isa<AddFOp, SubFOp, MulFOp, ExpOp, Exp2Op, LogOp, Log2Op, TanhOp>(op) &&
      isNeverInfinite(result))
    return addFlag(op, FastMathFlags::ninf);

  if (isa<AddFOp, SubFOp, MulFOp>(op) && !followsConversion) {
    unrounded[result] = cloneInSingle(builder, op);
    return;
  }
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

} // namespace tile::worker::legalize
