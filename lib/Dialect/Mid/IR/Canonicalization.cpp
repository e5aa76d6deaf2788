//===- Canonicalization.cpp - Simplifies the flat form --------------------===//
//
// Upstream's folders know the arithmetic. These patterns add what follows from
// views, iotas and reductions.
//
//===----------------------------------------------------------------------===//

#include "Rotations.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/ScalarEvaluator.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/Utils/InferIntRangeCommon.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Does what the elementwise `op` does, to operands of another shape.
static Value cloneOn(OpBuilder &builder, Operation *op, ValueRange operands) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (auto shaped = dyn_cast<ShapedType>(operands[0].getType()))
    type = shaped.clone(type);
  return clone(builder, op, type, operands)->getResult(0);
}

static LogicalResult replace(PatternRewriter &rewriter, Operation *op,
                             const Elements &elements) {
  rewriter.replaceOp(
      op,
      FlatBuilder(rewriter, op->getLoc()).getLike(elements, op->getResult(0)));
  return success();
}

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

/// Whether `elements` are sums along an axis, or a positive multiple of them.
static bool isScaledSum(Elements elements) {
  auto isPositive = [](const Elements &factor) { return factor.getReal() > 0; };
  while (true) {
    Operation *op = elements.stripRounding().getRoot().getDefiningOp();
    if (!isa_and_present<arith::MulFOp, arith::DivFOp>(op) ||
        !isPositive(op->getOperand(1))) {
      std::optional<PlainReduction> reduction = PlainReduction::match(op);
      return isa_and_present<GemmOp, ContractOp>(op) ||
             (reduction && reduction->kind == arith::AtomicRMWKind::addf);
    }
    elements = op->getOperand(0);
  }
}

/// Whether `op` rounds to F16 a tiny number that is added to a mean. F16 keeps
/// few bits of a norm's epsilon, or none, so mid-sum-in-f32 takes it unrounded.
static bool roundsEpsilon(Operation *op) {
  constexpr double kLeastNormalF16 = 0x1p-14;
  if (!isa<arith::TruncFOp>(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isF16() ||
      !(std::abs(*Elements(op->getOperand(0)).getReal()) < kLeastNormalF16))
    return false;
  auto isMean = [](const Elements &addend) {
    return addend.getDefiningOp<arith::DivFOp>() && isScaledSum(addend);
  };
  return llvm::any_of(op->getUsers(), [&](Operation *user) {
    return isa<arith::AddFOp>(user) &&
           llvm::any_of(user->getOperands(), isMean);
  });
}

/// Folds what upstream leaves because it rounds, or is not F32.
static LogicalResult foldNumbers(Operation *op, PatternRewriter &rewriter) {
  if (!llvm::all_of(op->getOperands(),
                    [](Value operand) {
                      return matchPattern(operand, m_Constant()) &&
                             Elements(operand).getNumber();
                    }) ||
      roundsEpsilon(op))
    return failure();
  // A division by zero stays, to be reported.
  if (isa<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::DivSIOp,
          arith::DivUIOp, arith::FloorDivSIOp, arith::RemSIOp, arith::RemUIOp>(
          op) &&
      Elements(op->getOperand(1)).isNumber(0))
    return failure();
  FlatBuilder flat(rewriter, op->getLoc());
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
    rewriter.replaceOp(op, flat.convert(op->getOperand(0), type));
    return success();
  }

  Block body;
  for (Value operand : op->getOperands())
    body.addArgument(getElementTypeOrSelf(operand), op->getLoc());
  OpBuilder scratch(op->getContext());
  scratch.setInsertionPointToEnd(&body);
  Value result = cloneOn(scratch, op, body.getArguments());
  ScalarEvaluator lanes(body);
  for (auto [argument, operand] :
       llvm::zip_equal(body.getArguments(), op->getOperands()))
    lanes[argument].fill(Elements(operand).getNumber());
  lanes.run(1);
  int64_t size = Elements(op->getResult(0)).size();
  return replace(rewriter, op,
                 type.isFloat()
                     ? flat.real(type, size, lanes[result].getReal(type, 0))
                     : flat.integer(type, size, lanes[result].ints[0]));
}

/// Adding +0 turns -0 into +0, but sums start at +0 already.
static LogicalResult dropZeroAddend(arith::AddFOp op,
                                    PatternRewriter &rewriter) {
  if (!isElementwise(op) || !Elements(op.getRhs()).isNumber(0) ||
      !isScaledSum(op.getLhs()))
    return failure();
  rewriter.replaceOp(op, op.getLhs());
  return success();
}

static LogicalResult expandSmallPower(math::PowFOp op,
                                      PatternRewriter &rewriter) {
  std::optional<double> exponent =
      isElementwise(op) ? Elements(op.getRhs()).getReal() : std::nullopt;
  if (exponent != 1 && exponent != 2 && exponent != 3)
    return failure();
  Value power = op.getLhs();
  for (int factors = 1; factors < *exponent; ++factors)
    power = arith::MulFOp::create(rewriter, op.getLoc(), power, op.getLhs());
  rewriter.replaceOp(op, power);
  return success();
}

//===----------------------------------------------------------------------===//
// Linear indices
//===----------------------------------------------------------------------===//

/// `lhs` plus `factor` times `rhs`.
static std::optional<Strides> addScaled(const Strides &lhs, int64_t factor,
                                        const Strides &rhs) {
  Boundaries boundaries(lhs.size());
  if (!boundaries.add(lhs.getBoundaries()) ||
      !boundaries.add(rhs.getBoundaries()))
    return std::nullopt;
  Strides sum = *lhs.over(boundaries.getShape()), term = *rhs.over(sum.extents);
  sum.offset += factor * term.offset;
  for (auto [total, stride] : llvm::zip(sum.strides, term.strides))
    total += factor * stride;
  return sum;
}

/// The values of `op`, if it keeps linear operands linear.
static std::optional<Strides> applyLinear(Operation *op, const Strides &lhs,
                                          const Strides &rhs) {
  using namespace arith;
  auto [low, high] = lhs.getRange();
  auto [least, most] = rhs.getRange();
  Strides zero{0, {lhs.size()}, {0}};
  if (isa<TruncIOp, ExtSIOp>(op))
    return lhs;
  if (isa<AddIOp, SubIOp>(op))
    return addScaled(lhs, isa<AddIOp>(op) ? 1 : -1, rhs);
  if (isa<MulIOp>(op) && (low == high || least == most))
    return low == high ? addScaled(zero, low, rhs)
                       : addScaled(zero, least, lhs);
  if (isa<MaxSIOp, MinSIOp>(op) && (low >= most || least >= high))
    return (low >= most) == isa<MaxSIOp>(op) ? lhs : rhs;
  if (low < 0 || least != most || least <= 0)
    return std::nullopt;
  Shape digits = {high / least + 1, least};
  if (isa<DivSIOp, DivUIOp, FloorDivSIOp>(op))
    return Strides{0, digits, {1, 0}}.after(lhs);
  if (isa<RemSIOp, RemUIOp>(op))
    return Strides{0, digits, {0, 1}}.after(lhs);
  return std::nullopt;
}

/// The outcome of a comparison, if it is the same at all elements.
static std::optional<bool> compareLinear(arith::CmpIPredicate predicate,
                                         const Strides &lhs,
                                         const Strides &rhs) {
  auto getRange = [](const Strides &values) {
    auto [low, high] = values.getRange();
    return ConstantIntRanges::fromSigned(APInt(64, low), APInt(64, high));
  };
  return intrange::evaluatePred(static_cast<intrange::CmpPredicate>(predicate),
                                getRange(lhs), getRange(rhs));
}

static LogicalResult foldIndices(Operation *op, PatternRewriter &rewriter) {
  auto isModerate = [](const std::optional<Strides> &values) {
    return values && llvm::isInt<32>(values->getRange().first) &&
           llvm::isInt<32>(values->getRange().second);
  };
  if (!getElementTypeOrSelf(op->getOperand(0)).isInteger())
    return failure();
  std::optional<Strides> lhs = Elements(op->getOperand(0)).getLinearValues();
  if (!isModerate(lhs))
    return failure();
  std::optional<Strides> rhs =
      Elements(op->getOperands().back()).getLinearValues();
  if (!isModerate(rhs))
    return failure();

  FlatBuilder flat(rewriter, op->getLoc());
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    if (std::optional<bool> holds =
            compareLinear(compare.getPredicate(), *lhs, *rhs))
      return replace(rewriter, op, flat.integer(type, lhs->size(), *holds));
  if (!type.isInteger(32) && !type.isInteger(64))
    return failure();
  std::optional<Strides> result = applyLinear(op, *lhs, *rhs);
  return isModerate(result) ? replace(rewriter, op, flat.iota(*result, type))
                            : failure();
}

static LogicalResult foldViewOfIota(ViewOp op, PatternRewriter &rewriter) {
  std::optional<Strides> values = op.getSource().getDefiningOp<IotaOp>()
                                      ? Elements(op).getLinearValues()
                                      : std::nullopt;
  if (!values)
    return failure();
  rewriter.replaceOpWithNewOp<IotaOp>(op, op.getType(), *values);
  return success();
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

namespace {
/// The digits of a position that some operands ignore.
struct Broadcast {
  /// Reads an operand without them.
  Strides kept;
  /// Puts them back into the result.
  Strides restore;
};
} // namespace

/// Finds the digits above `width` that all of `operands` ignore, for a result
/// with one element for each run of `width`.
static std::optional<Broadcast> findBroadcast(ArrayRef<Elements> operands,
                                              int64_t width) {
  auto isView = [](const Elements &operand) {
    return operand.isRearranged() && !operand.getLinearValues();
  };
  // Indices alone are cheaper to compute again than to store.
  if (llvm::none_of(operands, isView))
    return std::nullopt;
  SmallVector<Strides> digits =
      llvm::map_to_vector(operands, std::mem_fn(&Elements::getDigits));
  Boundaries boundaries(operands.front().size());
  boundaries.add(width);
  for (const Strides &operand : digits)
    boundaries.add(operand.getBroadcastBoundaries());

  Strides all = Strides::rowMajor(boundaries.getShape());
  Broadcast broadcast;
  for (auto [extent, place] : llvm::zip(all.extents, all.strides)) {
    bool dropped =
        place >= width && llvm::all_of(digits, [&](const Strides &operand) {
          return operand.ignores(place, place * extent);
        });
    if (!dropped)
      broadcast.kept.append(extent, place);
    if (place < width)
      continue;
    for (int64_t &stride : broadcast.restore.strides)
      stride *= dropped ? 1 : extent;
    broadcast.restore.append(extent, dropped ? 0 : 1);
  }
  return broadcast.kept == all ? std::nullopt : std::optional(broadcast);
}

/// Computes each distinct element once, and broadcasts afterwards.
static LogicalResult sinkBroadcast(Operation *op, PatternRewriter &rewriter) {
  SmallVector<Elements> operands(op->getOperands());
  std::optional<Broadcast> broadcast = findBroadcast(operands, 1);
  // Elements does not see a widening, which hoistCast moves.
  if (!broadcast || isa<arith::ExtFOp>(op))
    return failure();
  FlatBuilder flat(rewriter, op->getLoc());
  SmallVector<Value> smaller;
  for (auto [elements, type] : llvm::zip_equal(operands, op->getOperandTypes()))
    smaller.push_back(
        flat.get(elements.view(broadcast->kept), getElementTypeOrSelf(type)));
  return replace(
      rewriter, op,
      Elements(cloneOn(rewriter, op, smaller)).view(broadcast->restore));
}

static LogicalResult sinkBroadcastBelowReduce(ReduceOp op,
                                              PatternRewriter &rewriter) {
  std::optional<PlainReduction> reduction = PlainReduction::match(op);
  if (!reduction || hasLayout(op.getType()))
    return failure();
  auto [_, kind, operand, width, initial] = *reduction;
  if (width == 1)
    return failure();
  std::optional<Broadcast> broadcast = findBroadcast(operand, width);
  if (!broadcast)
    return failure();
  Value totals =
      FlatBuilder(rewriter, op.getLoc())
          .reduce(kind, operand.view(broadcast->kept), width, initial);
  return replace(rewriter, op, Elements(totals).view(broadcast->restore));
}

static LogicalResult sinkBroadcastBelowGather(GatherOp op,
                                              PatternRewriter &rewriter) {
  Elements indices = op.getIndices();
  std::optional<Broadcast> broadcast = findBroadcast(indices, 1);
  if (!broadcast || hasLayout(op.getType()))
    return failure();
  auto &[kept, restore] = *broadcast;
  int64_t width = op.getType().getDimSize(1);
  Value rows =
      GatherOp::create(rewriter, op.getLoc(),
                       op.getType().clone({kept.size(), width}), op.getTable(),
                       FlatBuilder(rewriter, op.getLoc())
                           .get(indices.view(kept), {kept.size(), 1}));
  for (int64_t &stride : restore.strides)
    stride *= width;
  restore.append(width, 1);
  return replace(rewriter, op, Elements(rows).view(restore));
}

/// Converts before rearranging if the host can, or if there is no more to do.
template <typename Op>
static LogicalResult hoistCast(Op op, PatternRewriter &rewriter) {
  auto view = op.getIn().template getDefiningOp<ViewOp>();
  if (!view)
    return failure();
  Value source = view.getSource();
  // The parts of an input that the model does not round need not fit F16.
  bool mayOverflow = isa<arith::TruncFOp>(op.getOperation()) &&
                     getElementTypeOrSelf(op.getType()).isF16() &&
                     !isInNarrowFunction(op);
  if (!isParameter(source) && (!isHostValue(source) || mayOverflow) &&
      getNumElements(getShapeOf(source)) > view.getType().getNumElements())
    return failure();
  rewriter.replaceOpWithNewOp<ViewOp>(op, cloneOn(rewriter, op, source),
                                      view.getView().getValue());
  return success();
}

namespace {
struct SimplifyElementwise : OpTraitRewritePattern<OpTrait::Elementwise> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return success(isElementwise(op) &&
                   (succeeded(foldNumbers(op, rewriter)) ||
                    succeeded(foldIndices(op, rewriter)) ||
                    succeeded(sinkBroadcast(op, rewriter))));
  }
};
} // namespace

void MidDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  patterns.add<SimplifyElementwise>(getContext());
  patterns.add(dropZeroAddend)
      .add(expandSmallPower)
      .add(foldViewOfIota)
      .add(sinkBroadcastBelowGather)
      .add(sinkBroadcastBelowReduce)
      .add(hoistCast<arith::ExtFOp>)
      .add(hoistCast<arith::TruncFOp>);
  populateRotationPatterns(patterns);
}
