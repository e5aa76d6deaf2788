//===- Flatten.cpp - Splits bodies into one op for each step --------------===//

#include "tile/Dialect/Mid/Transforms/BodyLifter.h"
#include "tile/Dialect/Mid/Transforms/FlatPasses.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::mid {
#define GEN_PASS_DEF_FLATTENPASS
#include "tile/Dialect/Mid/Transforms/FlatPasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static Value flatten(MapOp op, FlatBuilder flat) {
  return liftBody(op, flat).lookUp(op.getBody()->back().getOperand(0));
}

static Value flatten(ReduceOp op, FlatBuilder flat) {
  return liftBody(op, flat).reduce(0);
}

/// Patterns know only the plain product.
static Value flatten(GemmOp op, FlatBuilder flat) {
  if (!op.getBias())
    return nullptr;
  Value product =
      GemmOp::create(flat.builder, flat.location, op.getType(), op.getLhs(),
                     op.getRhs(), op.getFp8ScaleAttr());
  return AddOp::create(flat.builder, flat.location, op.getType(), product,
                       op.getBias(), /*finite=*/true);
}

static Value flattenElementwise(Operation *op, FlatBuilder flat) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  int64_t size = type.getNumElements();
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return flat.reshape(operand, size);
      });
  return applyLike(flat.builder, flat.location, op, operands, type.clone(size));
}

/// The elements of `op` from ops in the flat form, or null if it is in that.
static Value flatten(Operation *op, FlatBuilder flat) {
  if (isElementwise(op) && getShapeOf(op->getResult(0)).size() != 1)
    return flattenElementwise(op, flat);
  return TypeSwitch<Operation *, Value>(op)
      .Case<MapOp, ReduceOp, GemmOp>(
          [&](auto own) { return flatten(own, flat); })
      .Case([&](CastOp cast) {
        return flat.convert(cast.getSource(), cast.getType().getElementType());
      })
      .Default(Value());
}

namespace {
struct FlattenPass : mid::impl::FlattenPassBase<FlattenPass> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      FlatBuilder flat(rewriter, op->getLoc());
      if (Value elements = flatten(op, flat))
        rewriter.replaceOp(
            op, flat.reshape(elements, getShapeOf(op->getResult(0))));
    });
  }
};
} // namespace
