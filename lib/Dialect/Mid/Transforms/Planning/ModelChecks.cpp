//===- ModelChecks.cpp - What the planner needs of a function -------------===//

#include "ModelGraph.h"
#include "Models.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static bool isHostTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() || tensor.getEncoding() ||
      llvm::is_contained(tensor.getShape(), 0))
    return false;
  return getScalarType(tensor.getElementType()).has_value();
}

static LogicalResult checkBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (!isa<Plannable, ViewOp, ConstantOp, StackOp, RepeatOp>(op))
      return op.emitOpError(
          "cannot be planned; run convert-linalg-to-mid first");
    if (!llvm::all_of(op.getResultTypes(), isHostTensor))
      return op.emitOpError(
          "must give nonempty tensors that are not planned yet");
    if (isa<MapOp, ReduceOp>(op) && op.getNumOperands() > kMaxMapOperands)
      return op.emitOpError()
             << "reads more than " << kMaxMapOperands << " tensors";
    if (auto repeat = dyn_cast<RepeatOp>(op);
        repeat && failed(checkBlock(*repeat.getBody())))
      return failure();
  }
  return success();
}

LogicalResult mid::checkPlannable(func::FuncOp function) {
  if (!function.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(function.front().back()) ||
      function->hasAttr(MidDialect::PlanAttrHelper::getNameStr()))
    return function.emitOpError("must have one block, and not be planned yet");
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (!isHostTensor(type))
      return function.emitOpError("must take and return static, nonempty "
                                  "tensors of the host's types, not ")
             << type;
  return checkBlock(function.front());
}
