//===- ModelChecks.cpp - What the planner needs of a function -------------===//

#include "ModelGraph.h"
#include "Models/Models.h"
#include "Models/StateModels.h"

#include "tile/Dialect/Mid/IR/MidEntryOps.h"
#include "tile/Dialect/Mid/IR/Repeats.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static bool isEmpty(Type type) {
  return llvm::is_contained(cast<ShapedType>(type).getShape(), 0);
}

static bool isHostTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() || tensor.getEncoding())
    return false;
  return getScalarType(tensor.getElementType()).has_value();
}

static LogicalResult checkBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (!isa<Plannable, AssertOp, ViewOp, ConstantOp, StackOp, RepeatOp,
             StateAccess>(op))
      return op.emitOpError(
          "cannot be planned; run convert-linalg-to-mid first");
    if (!llvm::all_of(op.getResultTypes(), isHostTensor) ||
        llvm::any_of(op.getResultTypes(), isEmpty))
      return op.emitOpError(
          "must give nonempty tensors that are not planned yet");
    if (isa<MapOp, ReduceOp>(op) && op.getNumOperands() > kMaxMapOperands)
      return op.emitOpError()
             << "reads more than " << kMaxMapOperands << " tensors";
    auto repeat = dyn_cast<RepeatOp>(op);
    if (repeat && !llvm::all_of(repeat.getIterated(), [](Value sequence) {
          return isHostValue(getRoot(sequence)) &&
                 !getSequence(getRoot(sequence));
        }))
      return op.emitOpError("can only iterate over what the host supplies");
    if (llvm::any_of(op.getResults(), [](Value result) {
          return findIteration(result) &&
                 !llvm::all_of(result.getUsers(), isReturn);
        }))
      return op.emitOpError("can collect values only for the host");
    if (repeat && failed(checkBlock(*repeat.getBody())))
      return failure();
  }
  return success();
}

static LogicalResult checkCases(Block &block) {
  unsigned number = 0;
  for (Operation &op : block.without_terminator()) {
    if (auto branch = dyn_cast<CaseOp>(op)) {
      if (branch.getNumber() != number)
        return op.emitOpError() << "must have the next number, " << number;
      ++number;
      if (failed(checkBlock(*branch.getBody())))
        return failure();
    } else if (op.getNumResults() != 1 ||
               !isHostValue(getOrigin(op.getResult(0)).root)) {
      return op.emitOpError("must be in a case, if there are any");
    }
  }
  return llvm::all_of(
             block.back().getOperands(),
             [](Value result) { return result.getDefiningOp<CaseOp>(); })
             ? success()
             : block.back().emitOpError("must return the results of cases");
}

LogicalResult mid::checkPlannable(func::FuncOp function) {
  if (!function.getBody().hasOneBlock() ||
      !isa<func::ReturnOp>(function.front().back()) ||
      function->hasAttr(MidDialect::PlanAttrHelper::getNameStr()))
    return function.emitOpError("must have one block, and not be planned yet");
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (!isHostTensor(type))
      return function.emitOpError("must take and return static "
                                  "tensors of the host's types, not ")
             << type;
  if (llvm::any_of(function.getResultTypes(), isEmpty))
    return function.emitOpError("must return nonempty tensors");
  auto check = function.getOps<CaseOp>().empty() ? checkBlock : checkCases;
  return failure(failed(check(function.front())) ||
                 failed(checkAccesses(function)));
}
