//===- Guard.cpp - Turns undefined behaviour into errors ------------------===//

#include "tile/Dialect/OPH/Transforms/Analysis.h"
#include "tile/Dialect/OPH/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile::oph {
#define GEN_PASS_DEF_GUARDPASS
#include "tile/Dialect/OPH/Transforms/Passes.h.inc"
} // namespace tile::oph

using namespace mlir;
using namespace tile::oph;

using arith::CmpIPredicate;

namespace {

/// Inserts the checks of one op before it.
class OpGuard {
public:
  OpGuard(Operation *op, const ValueRanges &ranges)
      : op(op), ranges(ranges), builder(op->getLoc(), op) {}

  void run() {
    if (auto write = dyn_cast<WriteOp>(op))
      guardWrite(write);
    if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
      guardShift();
    bool isSigned = isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
                        arith::FloorDivSIOp>(op);
    if (isSigned || isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op))
      guardDivision(isSigned);
  }

private:
  void guardWrite(WriteOp write) {
    std::optional<uint32_t> bound = getAccessedField(write).getBound();
    for (OpOperand &operand : write.getValuesMutable()) {
      Value value = operand.get();
      if (!bound || ranges.get(value).umax().ult(*bound))
        continue;
      Value holds = compare(CmpIPredicate::ult, value, *bound);
      if (Value condition = write.getCondition())
        holds = arith::OrIOp::create(builder, holds,
                                     compare(CmpIPredicate::eq, condition, 0));
      std::string message = llvm::formatv("a value of @{0} is not in 0..{1}",
                                          write.getField(), *bound - 1);
      requireOrReplace(holds, message, operand.getOperandNumber(), 0);
    }
  }

  void guardShift() {
    Value amount = op->getOperand(1);
    unsigned width = amount.getType().getIntOrFloatBitWidth();
    if (ranges.get(amount).umax().uge(width))
      requireOrReplace(compare(CmpIPredicate::ult, amount, width),
                       "a shift is negative or as long as its type", 1, 0);
  }

  void guardDivision(bool isSigned) {
    Value dividend = op->getOperand(0), divisor = op->getOperand(1);
    ConstantIntRanges range = ranges.get(divisor);
    if (range.umin().isZero())
      requireOrReplace(compare(CmpIPredicate::ne, divisor, 0),
                       "a divisor is zero", 1, 1);
    APInt least = ranges.get(dividend).smin();
    if (!isSigned || !least.isMinSignedValue() || !range.umax().isAllOnes())
      return;
    Value notLeast = compare(CmpIPredicate::ne, dividend, least.getSExtValue());
    Value holds = arith::OrIOp::create(
        builder, notLeast, compare(CmpIPredicate::ne, op->getOperand(1), -1));
    requireOrReplace(holds, "a division overflows", 0, 0);
  }

  /// The run stops only after its chunk of attempts, so the op must survive.
  void requireOrReplace(Value holds, StringRef message, unsigned operand,
                        int64_t harmless) {
    RequireOp::create(builder, holds, message);
    Value value = op->getOperand(operand);
    op->setOperand(operand, arith::SelectOp::create(builder, holds, value,
                                                    like(value, harmless)));
  }

  Value like(Value model, int64_t value) {
    return arith::ConstantIntOp::create(builder, model.getType(), value);
  }

  Value compare(CmpIPredicate predicate, Value value, int64_t constant) {
    return arith::CmpIOp::create(builder, predicate, value,
                                 like(value, constant));
  }

  Operation *op;
  const ValueRanges &ranges;
  ImplicitLocOpBuilder builder;
};

struct Guard : tile::oph::impl::GuardPassBase<Guard> {
  void runOnOperation() override {
    getOperation().walk(dropPromises);
    for (LayerOp layer : getOperation().getOps<LayerOp>()) {
      ValueRanges ranges(layer);
      for (Operation &op : *layer.getBody())
        OpGuard(&op, ranges).run();
    }
  }

  /// A flag that turns out false would make the result poison.
  static void dropPromises(Operation *op) {
    if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
      op->setAttr(flagged.getIntegerOverflowAttrName(),
                  arith::IntegerOverflowFlagsAttr::get(
                      op->getContext(), arith::IntegerOverflowFlags::none));
    TypeSwitch<Operation *>(op)
        .Case<arith::DivSIOp, arith::DivUIOp, arith::ShRSIOp, arith::ShRUIOp>(
            [](auto exact) { exact.setIsExact(false); });
  }
};

} // namespace
