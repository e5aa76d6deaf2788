//===- Roundings.cpp - Which bf16 and FP8 results are rounded -------------===//

#include "Roundings.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace mlir::arith;
using namespace tile;
using namespace tile::mid;

/// Marks the roundings with which a bf16 model's ops end their own F32 steps.
/// F16 would stand for those just as it does for the rest of its arithmetic.
static void contractOwnRoundings(func::FuncOp function) {
  DenseSet<Operation *> afterBf16;
  auto isAfterBf16 = [&](Value value) {
    return getElementTypeOrSelf(value).isBF16() ||
           afterBf16.contains(value.getDefiningOp());
  };
  function.walk([&](Operation *op) {
    if (llvm::none_of(op->getOperands(), isAfterBf16))
      return;
    afterBf16.insert(op);
    // A model that reads a value beside its rounding wants their difference.
    if (auto rounding = dyn_cast<TruncFOp>(op);
        rounding && getElementTypeOrSelf(rounding.getType()).isBF16() &&
        rounding.getIn().hasOneUse())
      rounding.setFastmath(FastMathFlags::contract);
  });
}

/// Whether it makes no difference to round before `op` or after it.
static bool commutesWithRounding(Operation *op) {
  return isa<ViewOp, SelectOp, NegFOp, math::AbsFOp, math::CopySignOp,
             MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp>(op);
}

static bool isProduct(Operation *op) {
  return isa_and_present<GemmOp, ContractOp, ConvOp>(op);
}

static bool addsBias(Operation *op) {
  if (!isa<AddFOp>(op) || !isElementwise(op))
    return false;
  auto isBiased = [](const Elements &sums, const Elements &bias) {
    return isProduct(sums.getRoot().getDefiningOp()) &&
           llvm::is_contained(bias.getDigits().strides, 0);
  };
  return isBiased(op->getOperand(0), op->getOperand(1)) ||
         isBiased(op->getOperand(1), op->getOperand(0));
}

/// The ops whose results only go into products, or to the host, through biases
/// and clamps. A stack of linear layers is thus carried in F32.
static DenseSet<Operation *> findLayerSteps(func::FuncOp function) {
  DenseSet<Operation *> steps;
  auto passesOn = [&](Operation *user) {
    bool testsSign = isa<CmpFOp>(user) && isElementwise(user) &&
                     Elements(user->getOperand(1)).isNumber(0);
    return isProduct(user) || isa<func::ReturnOp>(user) || testsSign ||
           steps.contains(user);
  };
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if ((isProduct(op) || addsBias(op) || commutesWithRounding(op)) &&
        llvm::all_of(op->getUsers(), passesOn))
      steps.insert(op);
  });
  return steps;
}

/// Whether only sums read `op`. A product there may be a GEMM in other words.
static bool isOnlySummed(Operation *op) {
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    std::optional<PlainReduction> sum = PlainReduction::match(user);
    return sum ? sum->kind == AtomicRMWKind::addf
               : isa<ViewOp, ExtFOp>(user) && isOnlySummed(user);
  });
}

/// Whether `op` computes a number that its type may not hold. Conversions have
/// rules of their own.
static bool isInexact(Operation *op) {
  return isProduct(op) ||
         (isScalarArithmetic(op) && !commutesWithRounding(op) &&
          !isa<arith::ConstantOp, CastOpInterface, RemFOp, math::CeilOp,
               math::FloorOp, math::RoundEvenOp, math::RoundOp, math::TruncOp>(
              op));
}

DenseSet<Operation *> mid::chooseRoundings(func::FuncOp function) {
  bool narrows = function->hasAttr(MidDialect::NarrowAttrHelper::getNameStr());
  if (narrows)
    contractOwnRoundings(function);
  auto isRoundedType = [&](Type type) {
    Type element = getElementTypeOrSelf(type);
    return element.isBF16() ? !narrows : element.isFloat(8);
  };
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (llvm::any_of(op->getResultTypes(), isRoundedType))
      ops.push_back(op);
  });
  if (ops.empty())
    return {};

  DenseSet<Operation *> layerSteps = findLayerSteps(function), rounded;
  for (Operation *op : ops) {
    // A reduction that was carried in F32 ends with a `contract` rounding.
    if (auto rounding = dyn_cast<TruncFOp>(op))
      rounding.setFastmath(std::nullopt);
    else if (isInexact(op) && !layerSteps.contains(op) &&
             !(isa<MulFOp>(op) && isOnlySummed(op)))
      rounded.insert(op);
  }
  return rounded;
}
