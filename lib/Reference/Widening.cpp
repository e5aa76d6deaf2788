//===- Widening.cpp - Turns narrow floats into F32 ------------------------===//

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

static bool isNarrow(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32;
}

static APFloat widen(const APFloat &value) {
  return APFloat(value.convertToFloat());
}

/// Gives a bitcast back the narrow type whose bits it means.
static void restoreBitcast(RewriterBase &rewriter, arith::BitcastOp op,
                           Type from, Type to) {
  rewriter.setInsertionPoint(op);
  Value value = op.getIn();
  if (value.getType() != from)
    value = arith::TruncFOp::create(rewriter, op.getLoc(), from, value);
  value = arith::BitcastOp::create(rewriter, op.getLoc(), to, value);
  if (op.getType() != to)
    value = arith::ExtFOp::create(rewriter, op.getLoc(), op.getType(), value);
  rewriter.replaceOp(op, value);
}

void tile::reference::widenFloats(ModuleOp module) {
  SmallVector<std::tuple<arith::BitcastOp, Type, Type>> bitcasts;
  module.walk([&](arith::BitcastOp op) {
    bitcasts.emplace_back(op, op.getIn().getType(), op.getType());
  });

  Type f32 = Float32Type::get(module.getContext());
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [&](FloatType type) -> Type { return isNarrow(type) ? f32 : type; });
  replacer.addReplacement([&](FloatAttr attr) -> Attribute {
    return isNarrow(attr.getType())
               ? FloatAttr::get(f32, widen(attr.getValue()))
               : attr;
  });
  replacer.addReplacement([&](DenseFPElementsAttr attr) -> Attribute {
    if (!isNarrow(attr.getElementType()))
      return attr;
    return attr.mapValues(f32, [](const APFloat &value) {
      return widen(value).bitcastToAPInt();
    });
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);

  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    if (isa<arith::ExtFOp, arith::TruncFOp>(op) &&
        op->getOperand(0).getType() == op->getResult(0).getType())
      rewriter.replaceOp(op, op->getOperand(0));
  });
  for (auto [op, from, to] : bitcasts)
    restoreBitcast(rewriter, op, from, to);
}
