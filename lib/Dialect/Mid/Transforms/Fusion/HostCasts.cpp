//===- HostCasts.cpp - Leaves the first and last casts to the host --------===//

#include "Fusion.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Whether `value` holds the very numbers that the host has. The host casts
/// once, so it cannot round them and then widen them again.
static bool isUnrounded(Value value) {
  value = skipViews(value);
  auto cast = value.getDefiningOp<CastOp>();
  if (!cast)
    return isHostValue(value);
  Type type = cast.getType().getElementType();
  return getWiderType(getElementTypeOrSelf(cast.getSource()), type) == type &&
         isUnrounded(cast.getSource());
}

/// Whether `op` is the model's own rounding of an f64 input. That may overflow
/// to an infinity, which the host would take for an error.
static bool roundsDoubleInput(Operation *op) {
  auto rounding = dyn_cast<arith::TruncFOp>(op);
  return rounding && getElementTypeOrSelf(rounding.getIn()).isF64() &&
         rounding.getFastmath() != arith::FastMathFlags::contract &&
         !isParameter(rounding.getIn());
}

bool mid::roundsPartOfInput(Operation *op) {
  if (!isa<arith::TruncFOp>(op) || isInNarrowFunction(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isF16())
    return false;
  Elements part(op->getOperand(0));
  Value input = part.getRoot();
  return isHostValue(input) && !isParameter(input) &&
         part.size() < Elements(input).size();
}

static void castArgument(RewriterBase &rewriter, Operation *op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  // A body widens F16 itself, so it takes half the memory and exchange.
  if (!hasCardFloats(result) || !isUnrounded(source) || roundsDoubleInput(op) ||
      roundsPartOfInput(op) ||
      (isa<arith::ExtFOp>(op) && hasCardFloats(source)))
    return;
  rewriter.setInsertionPointAfterValue(source);
  rewriter.replaceOp(op, rewriter.createOrFold<CastOp>(
                             op->getLoc(), result.getType(), source));
}

static void castResult(RewriterBase &rewriter, OpOperand &result) {
  Value value = result.get();
  Elements elements(value);
  Type type = getElementTypeOrSelf(value);
  auto rounding = elements.getRoot().getDefiningOp<arith::TruncFOp>();
  if (rounding && elements.getType() == type && type.isBF16() &&
      getElementTypeOrSelf(rounding.getIn()).isF32())
    elements = elements.withRoot(rounding.getIn());
  if (elements.getType() == type)
    return;
  rewriter.setInsertionPoint(result.getOwner());
  Location location = result.getOwner()->getLoc();
  Value source =
      FlatBuilder(rewriter, location).get(elements, getShapeOf(value));
  result.assign(CastOp::create(rewriter, location, value.getType(), source));
}

void mid::castOnHost(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    if (isa<arith::ExtFOp, arith::TruncFOp>(op) && isElementwise(op))
      castArgument(rewriter, op);
    else if (isa<func::ReturnOp>(op))
      for (OpOperand &result : op->getOpOperands())
        castResult(rewriter, result);
  });
}
