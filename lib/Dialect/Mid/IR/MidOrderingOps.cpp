//===- MidOrderingOps.cpp - Scans, scatters and sorts ---------------------===//

#include "tile/Dialect/Mid/IR/MidOrderingOps.h"

#include "Bodies.h"

#include "tile/Support/IR/Types.h"
#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidOrderingOps.cpp.inc"

static LogicalResult verifyDimension(Operation *op, uint64_t dimension) {
  size_t rank = getShapeOf(op->getOperand(0)).size();
  if (dimension >= rank)
    return op->emitOpError() << "needs a dimension below " << rank;
  return success();
}

static bool haveShapeOf(ValueRange values, Value model) {
  return llvm::all_of(values, [&](Value value) {
    return getShapeOf(value) == getShapeOf(model);
  });
}

static LogicalResult verifyInputs(Operation *op, ValueRange inputs) {
  if (inputs.empty() || !haveShapeOf(inputs, inputs.front()))
    return op->emitOpError("needs one or more inputs of one shape");
  return success();
}

LogicalResult ScanOp::verifyRegions() {
  Type element = getType().getElementType();
  return failure(failed(verifyDimension(*this, getDimension())) ||
                 failed(verifyScalarBlock(*this, {element, element}, element)));
}

LogicalResult ScatterOp::verifyRegions() {
  if (failed(verifyInputs(*this, getInputs())))
    return failure();
  if (!llvm::equal(getInputs().getTypes(), getResultTypes()))
    return emitOpError("must give the types of its inputs");
  SmallVector<Type> elements = getElementTypes(getInputs());
  if (getElementTypes(getUpdates()) != elements ||
      !haveShapeOf(getUpdates(), getUpdates().front()))
    return emitOpError("needs updates of one shape, with the element type of "
                       "each input");
  if (getIndices().size() != getShapeOf(getInputs().front()).size() ||
      !haveShapeOf(getIndices(), getUpdates().front()))
    return emitOpError("needs indices of its updates' shape for each dimension "
                       "of its inputs");
  SmallVector<Type> arguments = elements;
  llvm::append_range(arguments, elements);
  return verifyScalarBlock(*this, arguments, elements);
}

LogicalResult SortOp::verifyRegions() {
  if (failed(verifyInputs(*this, getInputs())) ||
      failed(verifyDimension(*this, getDimension())))
    return failure();
  SmallVector<Type> arguments;
  for (Type element : getElementTypes(getInputs()))
    arguments.append(2, element);
  return verifyScalarBlock(*this, arguments, IntegerType::get(getContext(), 1));
}
