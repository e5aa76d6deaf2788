//===- FixedValues.cpp - Values that depend on no input -------------------===//

#include "FixedValues.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/HostData/TensorOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The host stores a tensor of this size, or of the largest parameter's.
constexpr int64_t kModerateSize = int64_t{1} << 24;

static RepeatOp getRepeat(Value value) {
  return dyn_cast<RepeatOp>(value.getParentBlock()->getParentOp());
}

int64_t mid::countIterations(Value value) {
  RepeatOp repeat = getRepeat(value);
  return repeat ? repeat.getCount() : 1;
}

static int64_t getSize(Value value) {
  return getNumElements(getShapeOf(value));
}

FixedValues::FixedValues(func::FuncOp function) : mostElements(kModerateSize) {
  for (BlockArgument argument : function.getArguments())
    if (isParameter(argument) && getSize(argument) > 0) {
      traits[argument] = {.isCostly = true};
      mostElements = std::max(mostElements, getSize(argument));
    }
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (isa<ConstantOp>(op))
      mostElements = std::max(mostElements, getSize(op->getResult(0)));
    if (isa<math::ExpOp, math::Exp2Op, SoftmaxOp>(op) ||
        ((isElementwise(op) || isa<ViewOp>(op)) &&
         llvm::any_of(op->getUsers(), [&](Operation *user) {
           return exponents.contains(user);
         })))
      exponents.insert(op);
  });
  mostElements = std::min(mostElements, kMostRecipeElements);
  visit(function.front());
}

/// Whether `op` orders two positions, as a causal mask does.
static bool ordersPositions(Operation *op, const FixedValues &fixed) {
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  return comparison && comparison.getPredicate() != arith::CmpIPredicate::eq &&
         comparison.getPredicate() != arith::CmpIPredicate::ne &&
         llvm::all_of(op->getOperands(),
                      [&](Value operand) { return fixed.isTrivial(operand); });
}

/// Whether a contraction can read `factor` without storing it.
static bool isReadInPlace(Value factor) {
  auto view = factor.getDefiningOp<ViewOp>();
  if (!view || view.getSource().getDefiningOp<ViewOp>())
    return false;
  std::optional<Strides> positions = view.getView().getValue().getStrides();
  return positions && Factor::hasRows(*positions, getShapeOf(factor).back());
}

/// Whether leading elements that are added to the operands of `op` only add
/// some to its result.
static bool canBatch(Operation *op) {
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getOps<IndexOp>().empty() &&
           reduce.getExtents().size() < getShapeOf(reduce).size() &&
           llvm::all_of(
               reduce.getInputs(),
               [&](Value input) {
                 return getShapeOf(input) ==
                        ArrayRef(reduce.getIterationShape());
               });
  return isa<ContractOp, GemmOp, ViewOp>(op) ||
         (isElementwise(op) && !getShapeOf(op->getResult(0)).empty());
}

/// Whether `op` is a GEMM that the recipe can compute as a contraction.
static bool isModerateGemm(Operation *op) {
  auto gemm = dyn_cast<GemmOp>(op);
  return gemm && !gemm.getBias() && !gemm.getFp8Scale() &&
         getSize(gemm) <= kMostRecipeProducts / countIterations(gemm) /
                              getShapeOf(gemm.getLhs()).back();
}

bool FixedValues::canCompute(Operation *op) const {
  if (op->getNumResults() != 1 || !(isRecipeStep(op) || isModerateGemm(op)) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return contains(operand); }) ||
      (exponents.contains(op) && ordersPositions(op, *this)))
    return false;
  // The recipe computes for the iterations of one repeat, but not of a nest.
  Value result = op->getResult(0);
  if (RepeatOp repeat = getRepeat(result);
      repeat && (repeat.getConditional() || !canBatch(op) ||
                 !llvm::all_of(op->getOperands(), [&](Value operand) {
                   return !getRepeat(operand) || getRepeat(operand) == repeat;
                 })))
    return false;
  if (isa<ViewOp, ConstantOp, arith::ConstantOp>(op))
    return true;
  int64_t times = countIterations(result);
  auto fits = [&](Value value) {
    bool isStored = !isa<ContractOp>(op) || !isReadInPlace(value);
    return getSize(value) <=
           (isStored ? mostElements : kMostRecipeProducts) / times;
  };
  auto reduce = dyn_cast<ReduceOp>(op);
  return fits(result) && llvm::all_of(op->getOperands(), fits) &&
         (!reduce ||
          getNumElements(reduce.getIterationShape()) <= mostElements);
}

/// Whether `op` reads memory, or takes a body more than a few cycles.
static bool isCostly(Operation *op) {
  using namespace arith;
  return isa<math::MathDialect>(op->getDialect()) ||
         isa<mid::ConstantOp, ContractOp, GatherOp, GemmOp, ReduceOp, DivFOp,
             RemFOp>(op);
}

static bool isSafeRoot(Operation *op) {
  // Its inverse root is the most by which a dead channel's weights grow.
  constexpr double kLeastEpsilon = 5e-7;
  auto getNumber = [](Elements elements) {
    if (auto rounding = elements.getRoot().getDefiningOp<arith::TruncFOp>())
      elements = rounding.getIn();
    return elements.getReal().value_or(0);
  };
  if (!isa<math::SqrtOp, math::RsqrtOp>(op) &&
      !(isa<math::PowFOp>(op) && std::abs(getNumber(op->getOperand(1))) == 0.5))
    return false;
  Term sum = Elements(op->getOperand(0)).decompose();
  return sum.is<arith::AddFOp>() &&
         llvm::any_of(sum.operands, [&](const Elements &term) {
           return getNumber(term) >= kLeastEpsilon;
         });
}

void FixedValues::visit(Block &block) {
  for (BlockArgument argument : block.getArguments())
    if (Value sequence = getSequence(argument);
        sequence && contains(sequence) && !getRepeat(sequence))
      traits.insert({argument, Traits(traits.at(sequence))});
  for (Operation &op : block) {
    if (auto repeat = dyn_cast<RepeatOp>(op))
      visit(*repeat.getBody());
    if (!canCompute(&op))
      continue;
    Traits own{isCostly(&op), isSafeRoot(&op)};
    for (Value operand : op.getOperands()) {
      own.isCostly |= traits.at(operand).isCostly;
      own.hasSafeRoot |= traits.at(operand).hasSafeRoot;
    }
    traits[op.getResult(0)] = own;
  }
}
