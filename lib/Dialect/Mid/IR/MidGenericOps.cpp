//===- MidGenericOps.cpp - Maps, reductions and gathers -------------------===//

#include "Bodies.h"

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"
#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

LogicalResult mid::verifyBlock(Operation *op, TypeRange arguments,
                               TypeRange results) {
  Block &body = op->getRegion(0).front();
  if (!llvm::equal(body.getArgumentTypes(), arguments))
    return op->emitOpError() << "needs a body that takes (" << arguments << ")";
  if (!isa<YieldOp>(body.back()) ||
      !llvm::equal(body.back().getOperandTypes(), results))
    return op->emitOpError() << "needs a body that yields (" << results << ")";
  return success();
}

static bool isCardScalar(Type type) { return getScalarType(type).has_value(); }

static bool isScalarOp(Operation &op) {
  return (isScalarArithmetic(&op) || isa<IndexOp>(op)) &&
         llvm::all_of(op.getResultTypes(), isCardScalar);
}

LogicalResult mid::verifyScalarBlock(Operation *op, TypeRange arguments,
                                     TypeRange results) {
  if (failed(verifyBlock(op, arguments, results)))
    return failure();
  for (Operation &inner : op->getRegion(0).front().without_terminator())
    if (!isScalarOp(inner))
      return inner.emitOpError("is not scalar arithmetic on the card's types");
  return success();
}

/// Checks a map or a reduce that visits `shape`.
static LogicalResult verifyScalarBody(Operation *op, ArrayRef<int64_t> shape,
                                      TypeRange accumulators,
                                      TypeRange results) {
  SmallVector<Type> arguments;
  for (Value input : op->getOperands()) {
    auto stretches = [](int64_t from, int64_t to) {
      return from == to || from == 1;
    };
    if (!std::ranges::equal(getShapeOf(input), shape, stretches))
      return op->emitOpError() << "cannot broadcast [" << getShapeOf(input)
                               << "] to [" << shape << "]";
    arguments.push_back(getElementTypeOrSelf(input));
  }
  llvm::append_range(arguments, accumulators);
  return verifyScalarBlock(op, arguments, results);
}

LogicalResult MapOp::verifyRegions() {
  return verifyScalarBody(*this, getType().getShape(), {},
                          getType().getElementType());
}

Shape ReduceOp::getIterationShape() {
  Shape shape(getType().getShape().drop_back(getExtents().size()));
  llvm::append_range(shape, getExtents());
  return shape;
}

LogicalResult ReduceOp::verifyRegions() {
  ArrayRef<int64_t> shape = getType().getShape(), extents = getExtents();
  if (extents.empty() || *llvm::min_element(extents) < 1)
    return emitOpError("needs one or more positive extents");
  if (extents.size() > shape.size() ||
      getNumElements(shape.take_back(extents.size())) != 1)
    return emitOpError("must keep each reduced dimension with extent 1");
  if (!isValidShape(getIterationShape()))
    return emitOpError() << "can visit at most " << kMaxElements << " elements";
  if (!llvm::all_of(getInitial(), llvm::IsaPred<IntegerAttr, FloatAttr>))
    return emitOpError("needs numbers as its initial values");
  SmallVector<Type> accumulators;
  for (auto initial : getInitial().getAsRange<TypedAttr>())
    accumulators.push_back(initial.getType());
  if (accumulators.empty() || accumulators[0] != getType().getElementType())
    return emitOpError("needs a first accumulator of its result's type");
  if (!llvm::all_of(accumulators, isCardScalar))
    return emitOpError("needs accumulators of the card's types");
  return verifyScalarBody(*this, getIterationShape(), accumulators,
                          accumulators);
}

LogicalResult IndexOp::verify() {
  size_t rank = getShapeOf((*this)->getParentOp()->getResult(0)).size();
  if (getDim() >= rank)
    return emitOpError() << "needs a dimension below " << rank;
  return success();
}

LogicalResult GatherOp::verify() {
  ArrayRef<int64_t> table = getShapeOf(getTable()),
                    rows = getShapeOf(getIndices());
  if (table.size() != 2 || rows.size() != 2 || rows[1] != 1 ||
      getType().getShape() != ArrayRef<int64_t>{rows[0], table[1]})
    return emitOpError("must take [V, C] and [N, 1] to [N, C]");
  return success();
}
