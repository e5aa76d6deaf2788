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

/// Lifts the body of a map or a reduce that visits `shape`.
static void liftBody(Operation *op, ArrayRef<int64_t> shape, FlatBuilder flat,
                     BodyLifter &lifter) {
  Block &body = op->getRegion(0).front();
  for (auto [input, element] :
       llvm::zip(op->getOperands(), body.getArguments()))
    lifter.bind(element,
                flat.get(Elements::broadcast(input, shape), element.getType()));
  for (Operation &step : body.without_terminator()) {
    if (auto index = dyn_cast<IndexOp>(step))
      lifter.bindIndex(index, index.getDim());
    else
      lifter.lift(&step);
  }
}

static Value flatten(MapOp op, FlatBuilder flat) {
  BodyLifter lifter(flat, op.getType().getShape());
  liftBody(op, op.getType().getShape(), flat, lifter);
  return lifter.lookUp(op.getBody()->back().getOperand(0));
}

static Value flatten(ReduceOp op, FlatBuilder flat) {
  Shape shape = op.getIterationShape();
  BodyLifter lifter(flat, shape, getNumElements(op.getExtents()));
  for (auto [accumulator, initial, next] : llvm::zip_equal(
           op.getBody()->getArguments().drop_front(op.getNumOperands()),
           op.getInitial().getAsRange<TypedAttr>(),
           op.getBody()->back().getOperands()))
    lifter.addAccumulator(
        accumulator, flat.splat(initial, op.getType().getNumElements()), next);
  liftBody(op, shape, flat, lifter);
  return lifter.reduce(0);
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
