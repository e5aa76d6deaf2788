//===- Checks.cpp - Faults that only the stored values can tell -----------===//
//
// FP_STS is of no use to a general body. It also records overflows of F32, and
// those whose results a select discards or a tanh absorbs.
//
//===----------------------------------------------------------------------===//

#include "Halves.h"
#include "Ranges.h"
#include "Stages.h"

#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Support/IR/Types.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

/// The roundings to F16 whose overflow could show in `value`.
static SmallVector<Operation *> findRoundings(Value value) {
  SmallVector<Operation *> roundings;
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    Operation *op = reached[next].getDefiningOp();
    if (!op || !isa<FloatType>(getElementTypeOrSelf(reached[next])) ||
        isa<WorkerDialect>(op->getDialect()) || boundResult(op) <= kLargestF16)
      continue;
    // The lanes of an op must be those of the value, or all the same.
    Type type = reached[next].getType();
    if (roundsToHalf(op) &&
        (!isa<VectorType>(type) ||
         succeeded(verifyCompatibleShape(type, value.getType()))))
      roundings.push_back(op);
    reached.insert_range(op->getOperands());
  }
  return roundings;
}

static void checkOverflow(OpOperand &use, Check check) {
  ImplicitLocOpBuilder builder(use.get().getLoc(), use.getOwner());
  Term value(builder, use.get());
  SmallVector<Operation *> roundings = findRoundings(value);
  Term isInfinite;
  if (check == Check::OverflowOrInfinity && isHalf(value) &&
      !isNeverInfinite(value)) {
    isInfinite = magnitude(value) == kInfinity;
    // That covers the last rounding.
    llvm::erase(roundings, use.get().getDefiningOp());
  }
  auto fail = [&](Term overflows) {
    FaultOp::create(builder,
                    isInfinite.getValue() ? overflows | isInfinite : overflows);
  };
  if (roundings.empty()) {
    if (isInfinite.getValue())
      FaultOp::create(builder, isInfinite);
    return;
  }

  bool upwards = check == Check::UpwardOverflow;
  if (roundings.size() == 1 && roundings.front() == use.get().getDefiningOp())
    return fail(overflows(builder, roundings.front(), upwards));
  Term isSpoilt = value.create<CmpFOp>(
      CmpFPredicate::UGE, (upwards ? value : magnitude(value)).getValue(),
      value.like(kInfinity).getValue());
  Term any;
  for (Operation *op : roundings) {
    Term own = overflows(builder, op, /*upwards=*/false);
    if (Type type = isSpoilt.getValue().getType();
        own.getValue().getType() != type)
      own = own.create<vector::BroadcastOp>(type, own.getValue());
    any = any.getValue() ? any | own : own;
  }
  fail(any & isSpoilt);
}

void insertChecks(Operation *root) {
  root->walk([](Operation *op) {
    // An accumulator is checked as it goes round its loop.
    if (!isa<StoreOp, YieldOp>(op))
      return;
    auto kernel = op->getParentOfType<KernelOp>();
    Check check = kernel ? kernel.getCheck() : Check::None;
    if (check == Check::Overflow || check == Check::UpwardOverflow ||
        check == Check::OverflowOrInfinity)
      for (OpOperand &use : op->getOpOperands())
        checkOverflow(use, check);
    if (auto store = dyn_cast<StoreOp>(op); store && check == Check::Truth) {
      ImplicitLocOpBuilder builder(store.getLoc(), store);
      FaultOp::create(builder, Term(builder, store.getValue()) == 0);
    }
  });
}

} // namespace tile::worker::legalize
