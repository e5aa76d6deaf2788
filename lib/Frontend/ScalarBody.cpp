//===- ScalarBody.cpp - A region as scalar arithmetic ---------------------===//

#include "tile/Frontend/ScalarBody.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

/// Whether `value` is a number, or a tensor of rank 0 that holds one.
static bool isSingle(Value value) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  Type element = tensor ? tensor.getElementType() : value.getType();
  return element.isIntOrFloat() && (!tensor || tensor.getRank() == 0);
}

static bool holdSingles(ValueRange values, TypeRange types) {
  return llvm::equal(values, types, [](Value value, Type type) {
    return isSingle(value) && getElementTypeOrSelf(value) == type;
  });
}

static linalg::LinalgOp getLooplessOp(Operation *op) {
  auto structured = dyn_cast_if_present<linalg::LinalgOp>(op);
  return structured && structured.getNumLoops() == 0 ? structured : nullptr;
}

/// The value that holds the same number as `value`, if it only passes one on.
static Value getOrigin(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    linalg::LinalgOp op = getLooplessOp(argument.getOwner()->getParentOp());
    return op ? op.getOpOperandsMatchingBBargs()[argument.getArgNumber()]->get()
              : Value();
  }
  auto result = cast<OpResult>(value);
  Operation *op = result.getOwner();
  if (linalg::LinalgOp structured = getLooplessOp(op))
    return structured.getBlock()->back().getOperand(result.getResultNumber());
  if (isa<tensor::ExtractOp, tensor::FromElementsOp, tensor::SplatOp>(op))
    return op->getOperand(0);
  return {};
}

/// Writes the scalar form of `op`, whose operands are in `scalars`.
static void scalarize(OpBuilder &builder, Operation *op, IRMapping &scalars) {
  Value result = op->getResult(0);
  TypedAttr number;
  if (SplatElementsAttr splat; matchPattern(op, m_Constant(&splat)))
    number = splat.getSplatValue<TypedAttr>();
  else if (isa<tensor::EmptyOp>(op))
    number = builder.getZeroAttr(getElementTypeOrSelf(result));
  if (number) {
    scalars.map(result,
                arith::ConstantOp::create(builder, op->getLoc(), number));
    return;
  }
  for (Value scalar : builder.clone(*op, scalars)->getResults())
    scalar.setType(getElementTypeOrSelf(scalar));
}

static bool canScalarize(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant.getValue());
  return isa<tensor::EmptyOp>(op) ||
         isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect());
}

FailureOr<ScalarBody> ScalarBody::read(Operation *op, Block &block,
                                       ValueRange arguments,
                                       TypeRange argumentTypes,
                                       TypeRange resultTypes) {
  if (!holdSingles(arguments, argumentTypes))
    return op->emitOpError()
           << "needs a body that takes (" << argumentTypes << ")";
  if (block.empty() || !holdSingles(block.back().getOperands(), resultTypes))
    return op->emitOpError()
           << "needs a body that yields (" << resultTypes << ")";

  ScalarBody body;
  IRMapping scalars;
  for (auto [argument, type] : llvm::zip_equal(arguments, argumentTypes))
    scalars.map(argument, body.block->addArgument(type, argument.getLoc()));
  OpBuilder builder(op->getContext());
  builder.setInsertionPointToEnd(body.block.get());

  // Constants may lie outside the block, so this follows the uses. A region of
  // an unknown op may even hold a cycle.
  SmallVector<Value> pending(block.back().getOperands());
  DenseSet<Value> waiting;
  while (!pending.empty()) {
    Value value = pending.back(), origin = getOrigin(value);
    if (scalars.contains(value)) {
      pending.pop_back();
      continue;
    }
    Operation *source = value.getDefiningOp();
    if (!isSingle(value) || (!origin && (!source || !canScalarize(source)))) {
      InFlightDiagnostic error = op->emitOpError(
          "needs a body that only computes on its arguments and on constants");
      error.attachNote(value.getLoc()) << "it depends on this value";
      return error;
    }
    size_t known = pending.size();
    llvm::copy_if(origin ? ValueRange(origin) : source->getOperands(),
                  std::back_inserter(pending),
                  [&](Value needed) { return !scalars.contains(needed); });
    if (pending.size() > known) {
      if (!waiting.insert(value).second)
        return op->emitOpError(
            "has a value in its body that depends on itself");
    } else if (origin) {
      scalars.map(value, scalars.lookup(origin));
    } else {
      scalarize(builder, source, scalars);
    }
  }
  for (Value result : block.back().getOperands())
    body.results.push_back(scalars.lookup(result));
  return body;
}

ScalarBody ScalarBody::getReplacing(Type type, Location location) {
  ScalarBody body;
  body.block->addArgument(type, location);
  body.results = {body.block->addArgument(type, location)};
  return body;
}

SmallVector<Value> ScalarBody::apply(OpBuilder &builder, ValueRange arguments,
                                     ValueRange wanted) const {
  IRMapping values;
  values.map(block->getArguments(), arguments);
  for (Operation &op : *block)
    builder.clone(op, values);
  return llvm::map_to_vector(wanted,
                             [&](Value value) { return values.lookup(value); });
}
