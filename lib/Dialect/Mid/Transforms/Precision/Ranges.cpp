//===- Ranges.cpp - Which values may not fit F16 --------------------------===//

#include "Ranges.h"

#include "tile/Dialect/Mid/IR/MidRecipeOps.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"
#include "tile/Dialect/Mid/IR/MidWindowOps.h"
#include "tile/Dialect/Mid/Transforms/Product.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// A mean has a gain of 1 but for rounding, and the shortest sum one of 2.
constexpr double kLargestNarrowGain = 1.5;

/// Whether `gemm` multiplies squares by a vector, or a vector by itself.
static bool sumsSquares(GemmOp gemm) {
  Elements lhs = gemm.getLhs(), rhs = gemm.getRhs();
  ArrayRef<int64_t> shape = gemm.getType().getShape();
  bool oneRow = shape.end()[-2] == 1, oneColumn = shape.back() == 1;
  return (oneColumn && Product(lhs).getOnly(2)) ||
         (oneRow && Product(rhs).getOnly(2)) ||
         (oneRow && oneColumn && lhs == rhs);
}

/// The same for a convolution with one filter for each group, as a local norm
/// or a local variance has.
static bool sumsSquares(ConvOp conv) {
  return conv.getType().getDimSize(1) == conv.getGroups() &&
         Product(conv.getInput()).getOnly(2);
}

/// Weights set the size of their sum, as they do in a GEMM.
static bool isWeighted(const Elements &terms) {
  auto product = terms.getDefiningOp<arith::MulFOp>();
  return product && llvm::any_of(product->getOperands(), [](Value factor) {
           return Elements(factor).isParameter();
         });
}

static bool isPlainSum(PoolOp pool) {
  return !pool.getMaximum() && !pool.getWeights();
}

/// The gain of `op`, given the largest among its operands.
static double getGain(Operation *op, double gain) {
  using namespace arith;
  if (auto gemm = dyn_cast<GemmOp>(op))
    return sumsSquares(gemm) ? double(getShapeOf(gemm.getLhs()).back()) : gain;
  if (auto conv = dyn_cast<ConvOp>(op); conv && sumsSquares(conv))
    return double(getNumElements(getShapeOf(conv.getWeights()).drop_back()));
  if (auto pool = dyn_cast<PoolOp>(op); pool && isPlainSum(pool))
    return double(pool.getWindow().countTaps()) * std::max(gain, 1.0);
  if (std::optional<PlainReduction> sum = PlainReduction::match(op))
    return sum->kind == AtomicRMWKind::addf && !isWeighted(sum->operand)
               ? double(sum->width) * std::max(gain, 1.0)
               : gain;
  if (isa<DivFOp>(op)) {
    std::optional<double> divisor = Elements(op->getOperand(1)).getReal();
    return divisor ? gain / std::abs(*divisor) : 0;
  }
  if (isa<MulFOp>(op)) {
    for (Elements factor : op->getOperands())
      gain *= std::abs(factor.getReal().value_or(1));
    return gain;
  }
  bool keepsSize =
      isa<ViewOp, GatherOp, UpdateOp, ConvOp, PoolOp, ExtFOp, TruncFOp, AddFOp,
          SubFOp, NegFOp, math::AbsFOp, MaximumFOp, MaxNumFOp, MinimumFOp,
          MinNumFOp, SelectOp>(op);
  return keepsSize ? gain : 0;
}

RangeAnalysis::Range RangeAnalysis::infer(Operation *op) const {
  if (std::optional<double> number = Elements(op->getResult(0)).getReal())
    return {.fromHuge =
                std::isfinite(*number) && std::abs(*number) > kLargestF16};
  Range range;
  for (Value operand : op->getOperands()) {
    Range given = ranges.lookup(operand);
    range = {std::max(range.gain, given.gain), range.fromSum || given.fromSum,
             range.fromHuge || given.fromHuge};
  }
  range.gain = getGain(op, range.gain);
  if (isa<UpdateOp, ViewOp>(op) || isElementwise(op))
    return range;
  return {range.gain, isa<ReduceOp>(op) || (isa<GemmOp, ConvOp, PoolOp>(op) &&
                                            range.gain > kLargestNarrowGain)};
}

RangeAnalysis::RangeAnalysis(Operation *function) {
  Provided provided = getProvided(function);
  auto visit = [&](Operation *op) {
    if (op->getNumResults() != 1)
      return;
    auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    if (!type ||
        !isa<BFloat16Type, Float32Type, Float64Type>(type.getElementType()))
      return;
    auto constant = dyn_cast<ConstantOp>(op);
    ProvideOp provide =
        constant ? provided.lookup(constant.getNameAttr()) : nullptr;
    ranges.insert({op->getResult(0),
                   provide ? ranges.lookup(provide.getValue()) : infer(op)});
  };
  // What the host computes is as large as it would be on the card.
  if (RecipeOp recipe = findRecipe(function))
    recipe.walk(visit);
  function->walk(visit);
}

bool RangeAnalysis::isLarge(Value value) const {
  return ranges.lookup(value).gain > kLargestNarrowGain;
}
