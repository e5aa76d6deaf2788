//===- HalfSums.cpp - Keeps the sums of an F16 model in range -------------===//
//
// A sum of F16 values is an F32 reduce and a rounding. Here each op that reads
// the rounding is computed from the sum instead, and rounded itself, so the
// rounding moves down to where the values are small again.
//
//===----------------------------------------------------------------------===//

#include "tile/Dialect/Mid/Transforms/HalfSums.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/Transforms/Overflow.h"
#include "tile/Dialect/Mid/Transforms/Product.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using namespace mlir::arith;

/// How many ops above a sum are widened: enough for `abs(x - y)^3`.
constexpr int kTermDepth = 4;

/// Whether `op` rounds a sum or a mean to F16.
static bool roundsSum(TruncFOp op) {
  return isElementwise(op) && getElementTypeOrSelf(op.getType()).isF16() &&
         Elements(op.getIn()).getType().isF32() &&
         (op.getFastmath() == FastMathFlags::contract ||
          getReduction(Product(op.getIn()).getOnly(1)));
}

/// The number that `op` applies to `sums`, if its frontend wrote `rounded` for
/// it: their count, which F16 may not hold at all, or the root of a p-norm.
static double restoreNumber(Operation *op, const Elements &sums,
                            double rounded) {
  std::optional<PlainReduction> sum = getReduction(sums);
  if (!sum)
    return rounded;
  double exact = isa<DivFOp>(op)   ? double(sum->width)
                 : isa<MulFOp>(op) ? 1 / double(sum->width)
                                   : 1 / std::round(1 / rounded);
  return roundFloat(ScalarType::F16, exact) == rounded ? exact : rounded;
}

namespace {
class SumWidener {
public:
  explicit SumWidener(MLIRContext *context)
      : rewriter(context), single(rewriter.getF32Type()) {}

  void visit(Operation *op);

private:
  bool isCarried(const Elements &elements) const {
    return roundings.contains(elements.getRoot());
  }
  bool continuesSum(Operation *op) const;
  void delayRounding(Operation *op);
  /// Computes `terms` in F32, from the F16 values up to `depth` ops above them.
  Elements widenTerms(const Elements &terms, int depth);
  /// Does what `op` does, with F32 in place of F16.
  Value widen(Operation *op, ArrayRef<Elements> operands);

  IRRewriter rewriter;
  Type single;
  /// The roundings that may be skipped.
  DenseSet<Value> roundings;
};
} // namespace

Value SumWidener::widen(Operation *op, ArrayRef<Elements> operands) {
  FlatBuilder flat(rewriter, op->getLoc());
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  SmallVector<Value> wide;
  for (const Elements &operand : operands)
    wide.push_back(flat.get(operand, type.getShape(),
                            operand.getType().isFloat() ? single : Type()));
  if (type.getElementType().isF16())
    type = type.clone(single);
  return clone(rewriter, op, type, wide)->getResult(0);
}

Elements SumWidener::widenTerms(const Elements &terms, int depth) {
  if (isCarried(terms))
    return terms.stripRounding();
  Operation *op = terms.getRoot().getDefiningOp();
  if (depth == 0 || !terms.getType().isF16() ||
      !isa_and_present<MulFOp, DivFOp, SubFOp, NegFOp, SelectOp, math::AbsFOp,
                       math::PowFOp, math::ExpOp>(op))
    return terms;
  // What others read is rounded in any case, and would be computed twice.
  bool isSquare = isa<MulFOp>(op) && op->getOperand(0) == op->getOperand(1);
  if (!isSquare && !llvm::all_equal(op->getUsers()))
    return terms;
  SmallVector<Elements> operands;
  for (Value operand : op->getOperands())
    operands.push_back(widenTerms(operand, depth - 1));
  return terms.withRoot(widen(op, operands));
}

/// Whether `op` scales a sum, or takes a step towards that: adds another sum or
/// an epsilon, or clamps it.
bool SumWidener::continuesSum(Operation *op) const {
  if (!isElementwise(op) ||
      !getElementTypeOrSelf(op->getOperands().back()).isF16() ||
      llvm::none_of(op->getOperands(), [&](Value v) { return isCarried(v); }))
    return false;
  if (isa<MulFOp, DivFOp, math::SqrtOp, math::RsqrtOp, math::PowFOp,
          math::LogOp>(op))
    return true;
  // Any other comparison, and a test for infinity, ask about the rounded sum.
  if (isa<CmpFOp>(op) && !isOfClamp(op))
    return false;
  return isa<AddFOp, SubFOp, NegFOp, MaximumFOp, MaxNumFOp, SelectOp, CmpFOp>(
             op) &&
         llvm::all_of(op->getOperands(), [&](const Elements &operand) {
           return !operand.getType().isFloat() || isCarried(operand) ||
                  std::isfinite(
                      operand.stripRounding().getReal().value_or(NAN));
         });
}

void SumWidener::delayRounding(Operation *op) {
  FlatBuilder flat(rewriter, op->getLoc());
  SmallVector<Elements> operands(op->getOperands());
  // A sum that is spread over the tensor that it came from has done its work.
  bool goesOn = llvm::any_of(operands, [&](const Elements &operand) {
    return isCarried(operand) &&
           Elements(operand.getRoot()).size() >= operand.size();
  });
  if (std::optional<double> number = operands.back().getReal();
      number && isa<MulFOp, DivFOp, math::PowFOp>(op))
    operands.back() = flat.real(single, operands.back().size(),
                                restoreNumber(op, operands.front(), *number));
  for (Elements &operand : operands) {
    Operation *source = operand.getRoot().getDefiningOp();
    if (isCarried(operand) || operand.stripRounding().getNumber())
      operand = operand.stripRounding();
    else if (isa_and_present<SIToFPOp, UIToFPOp>(source))
      operand = operand.withRoot(widen(source, {source->getOperand(0)}));
  }
  Value rounded =
      flat.convert(widen(op, operands), getElementTypeOrSelf(op->getResult(0)));
  rewriter.replaceOp(op, rounded);
  if (goesOn && rounded.getDefiningOp<TruncFOp>())
    roundings.insert(rounded);
}

void SumWidener::visit(Operation *op) {
  rewriter.setInsertionPoint(op);
  if (auto rounding = dyn_cast<TruncFOp>(op); rounding && roundsSum(rounding)) {
    roundings.insert(rounding);
  } else if (continuesSum(op)) {
    delayRounding(op);
  } else if (std::optional<PlainReduction> sum = PlainReduction::match(op);
             sum && sum->kind == AtomicRMWKind::addf &&
             sum->initial.getType() == single) {
    Elements terms = widenTerms(sum->operand, kTermDepth);
    if (terms != sum->operand)
      op->setOperand(0, FlatBuilder(rewriter, op->getLoc())
                            .getLike(terms, op->getOperand(0)));
  }
}

void mid::widenHalfSums(Operation *root) {
  SumWidener widener(root->getContext());
  root->walk([&](Operation *op) { widener.visit(op); });
}
