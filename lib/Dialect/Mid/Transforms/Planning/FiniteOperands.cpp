//===- FiniteOperands.cpp - Infinities that a kernel would lose -----------===//

#include "FiniteOperands.h"

#include "Computations.h"
#include "ModelGraph.h"

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Dialect/Mid/Transforms/Overflow.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static SetVector<Value> findOperands(func::FuncOp function) {
  SetVector<Value> operands;
  function.walk([&](Operation *op) {
    if (isa<GemmOp, GeluOp>(op) &&
        getElementTypeOrSelf(op->getOperand(0)).isF16())
      operands.insert_range(op->getOperands());
  });
  return operands;
}

/// Whether `value` is a part of a tensor whose other parts may be infinite.
static bool isSharedPart(Value value, const SetVector<Value> &finite) {
  auto view = value.getDefiningOp<ViewOp>();
  return view &&
         view.getType().getNumElements() <
             view.getSource().getType().getNumElements() &&
         llvm::any_of(
             view.getSource().getUsers(),
             [&](Operation *user) {
               return !isa<ViewOp>(user) ||
                      !finite.contains(user->getResult(0));
             });
}

/// A map that only chooses among values needs no other check, so it gets this
/// one only where infinities are to be expected: in inputs and in its numbers.
static bool isWorthACheck(MapOp map) {
  auto isInput = [](Value operand) {
    return isHostValue(getRoot(operand)) && !isParameter(operand) &&
           getElementTypeOrSelf(operand).isFloat();
  };
  auto isInfinity = [](Operation &op) {
    APFloat number(0.0);
    return matchPattern(&op, m_ConstantFloat(&number)) && number.isInfinity();
  };
  return mayOverflow(map) || llvm::any_of(map.getOperands(), isInput) ||
         llvm::any_of(*map.getBody(), isInfinity);
}

static void mark(func::FuncOp function, Value value) {
  auto unit = UnitAttr::get(function.getContext());
  Operation *op = value.getDefiningOp();
  if (!op) {
    if (value.getParentBlock()->getParentOp() == function)
      function.setArgAttr(cast<BlockArgument>(value).getArgNumber(),
                          kFiniteAttrName, unit);
    return;
  }
  auto map = dyn_cast<MapOp>(op);
  if (isa<ConstantOp>(op) ||
      (getElementTypeOrSelf(value).isF16() &&
       (map ? isWorthACheck(map) : isa<CastOp>(op) && !isHostCast(op))))
    op->setAttr(kFiniteAttrName, unit);
}

void mid::markFiniteOperands(func::FuncOp function,
                             const InfinitySources &sources) {
  // The set serves as its own worklist.
  SetVector<Value> finite = findOperands(function);
  for (size_t next = 0; next < finite.size(); ++next) {
    Value value = finite[next];
    mark(function, value);
    if (Operation *op = value.getDefiningOp(); op && isHostCast(op))
      finite.insert(op->getOperand(0));
    else if (!isSharedPart(value, finite))
      finite.insert_range(sources.lookup(value));
  }
}
