//===- MidFlatOps.cpp - Ops of a model being imported ---------------------===//

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static void printIndexTypes(OpAsmPrinter &, Operation *, OperandRange, Type,
                            TypeRange) {}

/// The indices have the result's shape.
static ParseResult
parseIndexTypes(OpAsmParser &parser,
                ArrayRef<OpAsmParser::UnresolvedOperand> indices, Type result,
                SmallVectorImpl<Type> &types) {
  types.assign(indices.size(), cast<ShapedType>(result).clone(
                                   parser.getBuilder().getI64Type()));
  return success();
}

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidFlatOps.cpp.inc"

void IotaOp::build(OpBuilder &builder, OperationState &state, Type type,
                   const Strides &values) {
  Strides digits = values.coalesce();
  build(builder, state, type, digits.offset, digits.extents, digits.strides);
}

LogicalResult IotaOp::verify() {
  if (getExtents().size() != getStrides().size() ||
      !isValidShape(getExtents()) ||
      getNumElements(getExtents()) != getType().getNumElements())
    return emitOpError("needs a stride for each extent, and extents that "
                       "multiply to its size");
  ViewStep step{
      ViewStep::Kind::Linear, Shape(getExtents()), {getValues().getIndex()}};
  if (llvm::Error error = getCheckedView({1}, step).takeError())
    return emitOpError(toString(std::move(error)));
  return success();
}

OpFoldResult IotaOp::fold(FoldAdaptor) {
  auto [low, high] = getValues().getRange();
  if (low != high)
    return {};
  return DenseElementsAttr::get(
      getType(), APInt(64, low).trunc(getType().getElementTypeBitWidth()));
}

LogicalResult ExtractOp::verify() {
  if (getIndices().size() != getShapeOf(getSource()).size() ||
      llvm::any_of(getIndices(), [&](Value index) {
        return getShapeOf(index) != getType().getShape();
      }))
    return emitOpError("needs indices of its result's shape for each dimension "
                       "of its source");
  return success();
}

/// Reads at linear indices through a view.
LogicalResult ExtractOp::canonicalize(ExtractOp op, PatternRewriter &rewriter) {
  FlatBuilder flat(rewriter, op.getLoc());
  if (TypedAttr number = Elements(op.getSource()).getNumber()) {
    rewriter.replaceOp(op, flat.splat(number, op.getType().getShape()));
    return success();
  }
  Boundaries boundaries(op.getType().getNumElements());
  SmallVector<Strides> indices;
  for (Value index : op.getIndices()) {
    std::optional<Strides> values = Elements(index).getLinearValues();
    if (!values || !boundaries.add(values->getBoundaries()))
      return failure();
    indices.push_back(*values);
  }
  ViewStep step{ViewStep::Kind::Linear, boundaries.getShape(), {}};
  for (const Strides &values : indices)
    step.indices.push_back(values.over(step.shape)->getIndex());
  View view(getShapeOf(op.getSource()));
  view.append(step).reshape(op.getType().getShape()).simplify();
  rewriter.replaceOp(op, flat.view(op.getSource(), view));
  return success();
}

LogicalResult ContractOp::verify() {
  ArrayRef<int64_t> shape = getShapeOf(getLhs());
  if (shape.size() != 2 || getType().getShape() != shape.take_front())
    return emitOpError("must take two of [N, K] to [N]");
  return success();
}

LogicalResult SoftmaxOp::verify() {
  if (getType().getRank() < 2)
    return emitOpError("needs an input of rank 2 or more");
  if (!getScale().isFiniteNonZero() || getScale().isNegative())
    return emitOpError("needs a finite, positive scale");
  return success();
}

LogicalResult AssertOp::canonicalize(AssertOp op, PatternRewriter &rewriter) {
  Elements conditions(op.getConditions());
  if (conditions.isNumber(-1)) {
    rewriter.eraseOp(op);
    return success();
  }
  // A broadcast only repeats the conditions.
  Shape shape = conditions.getDigits().extents;
  Elements distinct = conditions.shrink(shape);
  if (distinct.size() == conditions.size())
    return failure();
  Value fewer = FlatBuilder(rewriter, op.getLoc()).get(distinct);
  rewriter.modifyOpInPlace(op,
                           [&] { op.getConditionsMutable().assign(fewer); });
  return success();
}
