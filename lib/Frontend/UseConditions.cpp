//===- UseConditions.cpp - Where a select discards a value ----------------===//

#include "tile/Frontend/UseConditions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace tile::frontend;

/// How many ops may lie between a value and the select that discards it.
constexpr int kMostSteps = 64;

bool tile::frontend::isIntegerDivision(Operation *op) {
  return isa<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::DivSIOp,
             arith::DivUIOp, arith::FloorDivSIOp, arith::RemSIOp,
             arith::RemUIOp>(op);
}

/// Moves `builder` on to just after `value`, if that is made later in its
/// block.
static void moveAfter(OpBuilder &builder, Value value) {
  Operation *op = value.getDefiningOp();
  if (op && op->getBlock() == builder.getBlock() &&
      !op->isBeforeInBlock(&*builder.getInsertionPoint()))
    builder.setInsertionPointAfter(op);
}

template <typename Op>
static Value combine(OpBuilder &builder, Value lhs, Value rhs) {
  moveAfter(builder, lhs);
  moveAfter(builder, rhs);
  return builder.createOrFold<Op>(lhs.getLoc(), lhs, rhs);
}

static Value negate(OpBuilder &builder, Value condition) {
  moveAfter(builder, condition);
  Value truth = arith::ConstantOp::create(
      builder, condition.getLoc(), builder.getOneAttr(condition.getType()));
  return combine<arith::XOrIOp>(builder, condition, truth);
}

Value UseConditions::get(OpOperand &use, int depth) {
  Operation *user = use.getOwner();
  bool isScalar = !isa<ShapedType>(use.get().getType());
  bool passesOn = user->getNumResults() == 1 && user->getNumRegions() == 0 &&
                  isMemoryEffectFree(user) &&
                  (isScalar ? !isa<ShapedType>(user->getResultTypes().front())
                            : user->hasTrait<OpTrait::Elementwise>());
  if (!passesOn)
    return nullptr;
  Value further = get(user->getResult(0), depth + 1);
  auto select = dyn_cast<arith::SelectOp>(user);
  if (!select || use.getOperandNumber() == 0 ||
      isScalar == isa<ShapedType>(select.getCondition().getType()))
    return further;

  OpBuilder builder(select);
  Value isChosen = &use == &select.getTrueValueMutable()
                       ? select.getCondition()
                       : negate(builder, select.getCondition());
  return further ? combine<arith::AndIOp>(builder, isChosen, further)
                 : isChosen;
}

Value UseConditions::get(Value value, int depth) {
  if (depth > kMostSteps || known.contains(value))
    return known.lookup(value);
  // Building conditions adds uses, and their order must not matter.
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  if (llvm::any_of(uses, [&](OpOperand *use) {
        return use->getOwner()->getBlock() != value.getParentBlock();
      }))
    return nullptr;
  llvm::sort(uses, [](OpOperand *lhs, OpOperand *rhs) {
    return lhs->getOwner() == rhs->getOwner()
               ? lhs->getOperandNumber() < rhs->getOperandNumber()
               : lhs->getOwner()->isBeforeInBlock(rhs->getOwner());
  });
  Value any;
  for (OpOperand *use : uses) {
    Value own = get(*use, depth);
    if (!own)
      return known[value] = nullptr;
    OpBuilder builder(use->getOwner());
    any = any ? combine<arith::OrIOp>(builder, any, own) : own;
  }
  return known[value] = any;
}

Value UseConditions::excuse(OpBuilder &builder, Value holds, Value isUsed) {
  return isUsed ? combine<arith::OrIOp>(builder, holds, negate(builder, isUsed))
                : holds;
}
