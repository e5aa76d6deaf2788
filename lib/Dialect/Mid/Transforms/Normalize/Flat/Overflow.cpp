//===- Overflow.cpp - Where F16 leaves its range --------------------------===//

#include "tile/Dialect/Mid/Transforms/Overflow.h"

#include "tile/Dialect/Mid/IR/Elements.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::arith;
using namespace tile;

bool mid::mayOverflowHalf(Operation *op) {
  return op->getNumResults() == 1 &&
         getElementTypeOrSelf(op->getResult(0)).isF16() &&
         !isa<arith::ConstantOp, BitcastOp, SelectOp, NegFOp, MaximumFOp,
              MinimumFOp, MaxNumFOp, MinNumFOp, math::AbsFOp, math::CopySignOp,
              math::TanhOp>(op);
}

bool mid::isOfClamp(Operation *comparison) {
  auto isCompared = [&](const Elements &choice) {
    return !choice.getNumber() &&
           (choice == Elements(comparison->getOperand(0)) ||
            choice == Elements(comparison->getOperand(1)));
  };
  return llvm::all_of(comparison->getUsers(), [&](Operation *user) {
    return isa<SelectOp>(user) &&
           llvm::any_of(user->getOperands().drop_front(), isCompared);
  });
}
