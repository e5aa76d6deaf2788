//===- Gemm.cpp - Finds the matrix product in a sum -----------------------===//
//
// A digit of the result along which only one factor varies belongs to the rows
// or the columns, and one along which both do belongs to the batch. So weights
// that a frontend copied across a batch need no special case.
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Target/Layout/Digits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// With fewer products than this in each sum, a batch of matrix-vector products
/// would be mostly padding.
constexpr int64_t kShortestBatchedSum = 32;

static Strides join(std::initializer_list<Strides> parts) {
  Strides whole;
  for (const Strides &part : parts) {
    whole.extents.append(part.extents);
    whole.strides.append(part.strides);
  }
  return whole;
}

namespace {
/// The sums of runs of `width` products, as a batch of matrix products.
class Arrangement {
public:
  Arrangement(const Elements &left, const Elements &right, int64_t width);

  /// Whether both operands are matrices, rather than vectors.
  bool isOfMatrices() const { return rows.size() > 1 && columns.size() > 1; }
  /// Why a GEMM would not pay, even for a model that asks for a product.
  std::optional<std::string> findObstacle() const;
  /// Counts the operands and results whose elements cannot move in runs.
  int countTransposes() const;

  Shape getShape() const { return getMatrices(rows, columns); }
  Type getOperandType() const {
    return getWiderType(getHalfOrSingle(lhs), getHalfOrSingle(rhs));
  }
  /// Replaces `sums`, which have the type of the accumulator.
  void replace(Operation *sums, PatternRewriter &rewriter) const;

private:
  Shape getMatrices(const Strides &first, const Strides &second) const;
  /// Where each element of the GEMM's result lies among the sums.
  Strides getSumPositions() const;

  /// The digits of the products' positions, by the part that they play.
  Strides batch, rows, inner, columns;
  Elements lhs, rhs;
};
} // namespace

Arrangement::Arrangement(const Elements &left, const Elements &right,
                         int64_t width) {
  Boundaries boundaries(left.size());
  boundaries.add(width);
  for (const Elements &factor : {left, right})
    boundaries.add(factor.getDigits().getBroadcastBoundaries());
  Strides all = Strides::rowMajor(boundaries.getShape());
  for (auto [extent, place] : llvm::zip(all.extents, all.strides)) {
    bool isRow = right.isUniform(place, place * extent),
         isColumn = left.isUniform(place, place * extent);
    // Weights that are all one number have columns like any others.
    isRow &= !(isColumn && right.getNumber());
    Strides &part = place < width ? inner
                    : isRow       ? rows
                    : isColumn    ? columns
                                  : batch;
    part.append(extent, place);
  }
  lhs = left.view(join({batch, rows, inner}));
  rhs = right.view(join({batch, inner, columns}));
}

std::optional<std::string> Arrangement::findObstacle() const {
  if (rows.size() == 1 && columns.size() == 1)
    return "it is a dot product, which reads each element once";
  if (!isOfMatrices() && batch.size() > 1 && inner.size() < kShortestBatchedSum)
    return llvm::formatv("it is a batch of matrix-vector products with sums of "
                         "{0}, and a GEMM pays from {1}",
                         inner.size(), kShortestBatchedSum);
  return std::nullopt;
}

/// Whether neighbours in the result of `view` lie apart in its source. Padding
/// makes no difference to that.
static bool scatters(const View &view) {
  ArrayRef<ViewStep> steps = view.getSteps();
  while (!steps.empty() && steps.back().kind == ViewStep::Kind::Reshape)
    steps = steps.drop_back();
  if (steps.empty())
    return false;
  ArrayRef<int64_t> source =
      steps.size() > 1 ? steps.end()[-2].shape : view.getSourceShape();
  Strides access =
      Strides::of(LinearIndex::position(source).after(steps.back()),
                  steps.back().shape)
          .coalesce();
  return !access.strides.empty() && access.strides.back() != 1;
}

int Arrangement::countTransposes() const {
  Strides inOrder = invertOrder(getSumPositions()).coalesce();
  int count = !inOrder.strides.empty() && inOrder.strides.back() != 1;
  for (const Elements &operand : {lhs, rhs})
    count += !isParameter(operand.getRoot()) && scatters(operand.getView());
  return count;
}

Shape Arrangement::getMatrices(const Strides &first,
                               const Strides &second) const {
  if (batch.size() > 1)
    return {batch.size(), first.size(), second.size()};
  return {first.size(), second.size()};
}

Strides Arrangement::getSumPositions() const {
  Strides positions = join({batch, rows, columns});
  for (int64_t &stride : positions.strides)
    stride /= inner.size();
  return positions;
}

/// The add of a broadcast to `sums`, if nothing else reads them.
static OpOperand *findBias(Value sums) {
  while (sums.hasOneUse()) {
    OpOperand &use = *sums.use_begin();
    Operation *user = use.getOwner();
    if (isa<arith::AddFOp>(user)) {
      OpOperand &other = user->getOpOperand(1 - use.getOperandNumber());
      Strides digits = Elements(other.get()).getDigits();
      return llvm::is_contained(digits.strides, 0) ? &other : nullptr;
    }
    if (!isa<ViewOp>(user) || Elements(user->getResult(0)).isRearranged())
      break;
    sums = user->getResult(0);
  }
  return nullptr;
}

void Arrangement::replace(Operation *sums, PatternRewriter &rewriter) const {
  FlatBuilder flat(rewriter, sums->getLoc());
  Value result = sums->getResult(0);
  Type operandType = getOperandType();
  Value left = flat.get(lhs, getMatrices(rows, inner), operandType);
  Value right = flat.get(rhs, getMatrices(inner, columns), operandType);
  Type type = getWiderType(getElementTypeOrSelf(result), operandType);
  Value gemm = GemmOp::create(rewriter, sums->getLoc(),
                              RankedTensorType::get(getShape(), type), left,
                              right, /*fp8_scale=*/IntegerAttr());
  Strides inOrder = invertOrder(getSumPositions()).coalesce();
  Elements product = Elements(gemm).view(inOrder);

  // A bias is added where the GEMM leaves its result, before any exchange.
  if (OpOperand *bias = product.isRearranged() ? findBias(result) : nullptr) {
    Operation *add = bias->getOwner();
    OpBuilder::InsertionGuard guard(rewriter);
    rewriter.setInsertionPoint(add);
    FlatBuilder late(rewriter, add->getLoc());
    Value biased = late.apply<arith::AddFOp>(
        type, {gemm, Elements(bias->get()).view(getSumPositions())});
    rewriter.replaceAllOpUsesWith(
        add, late.getLike(Elements(biased).view(inOrder), add->getResult(0)));
  }
  rewriter.replaceOp(sums, flat.getLike(product, result));
}

/// Of the two orders of the factors, the one with fewer transposes.
static Arrangement arrangeBest(const Elements &left, const Elements &right,
                               int64_t width) {
  Arrangement given(left, right, width), swapped(right, left, width);
  return swapped.countTransposes() < given.countTransposes() ? swapped : given;
}

/// Whether the card's matrix unit can give the sums of `op`. Other types are
/// left to mid-promote-types.
static bool hasGemmType(Operation *op) {
  return hasCardFloats(op->getResult(0));
}

namespace {
struct RaiseContract : OpRewritePattern<ContractOp> {
  RaiseContract(MLIRContext *context, NearMisses &misses)
      : OpRewritePattern(context), misses(misses) {}

  LogicalResult matchAndRewrite(ContractOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasGemmType(op))
      return failure();
    int64_t width = getShapeOf(op.getLhs()).back();
    Arrangement best = arrangeBest(op.getLhs(), op.getRhs(), width);
    std::optional<std::string> obstacle = best.findObstacle();
    if (!obstacle) {
      best.replace(op, rewriter);
      return success();
    }
    misses.add("gemm", op.getLhs(), op.getLoc(), *obstacle);
    FlatBuilder flat(rewriter, op.getLoc());
    Value sums = flat.apply<arith::MulFOp>(rewriter.getF32Type(),
                                           {op.getLhs(), op.getRhs()});
    if (width > 1)
      sums = flat.reduce(arith::AtomicRMWKind::addf, sums, width);
    rewriter.replaceOp(op, flat.getLike(sums, op));
    return success();
  }

  NearMisses &misses;
};
} // namespace

/// A model that multiplies and then sums has not asked for a GEMM, so it gets
/// one only for a product of matrices.
static LogicalResult raiseSumOfProducts(ReduceOp op,
                                        PatternRewriter &rewriter) {
  std::optional<PlainReduction> sum = PlainReduction::match(op);
  if (!sum || sum->kind != arith::AtomicRMWKind::addf || !hasGemmType(op))
    return failure();
  Term product = sum->operand.decompose();
  if (!product.is<arith::MulFOp>() ||
      llvm::any_of(product.operands, [](const Elements &factor) {
        return factor.getNumber() || factor.getType().isF64();
      }))
    return failure();
  // A GEMM would skip the model's own rounding of F32 products.
  if (sum->operand.getType().isF16() &&
      !llvm::all_of(product.operands, [&](const Elements &factor) {
        return mayBeHalf(op, factor.getType());
      }))
    return failure();
  Arrangement best =
      arrangeBest(product.operands[0], product.operands[1], sum->width);
  if (!best.isOfMatrices())
    return failure();
  best.replace(op, rewriter);
  return success();
}

/// Takes a batch that one operand only repeats into the other's rows or
/// columns, and reads F16 operands without widening them.
static LogicalResult rearrangeGemm(GemmOp op, PatternRewriter &rewriter) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  int64_t batch = getNumElements(shape.drop_back(2)), rows = shape.end()[-2],
          columns = shape.back(), inner = getShapeOf(op.getLhs()).back();
  Shape products = {batch, rows, columns, inner};
  Elements lhs =
      Elements(op.getLhs()).view({0, products, {rows * inner, inner, 0, 1}});
  Elements rhs = Elements(op.getRhs())
                     .view({0, products, {inner * columns, 0, 1, columns}});
  if (!hasGemmType(op) || op.getFp8Scale() ||
      (lhs.getNumber() && rhs.getNumber()))
    return failure();
  Arrangement sorted(lhs, rhs, inner);
  if (ArrayRef<int64_t>(sorted.getShape()) == shape &&
      sorted.getOperandType() == getElementTypeOrSelf(op.getLhs()))
    return failure();
  sorted.replace(op, rewriter);
  return success();
}

void mid::populateGemmPatterns(RewritePatternSet &patterns,
                               NearMisses &misses) {
  patterns.add<RaiseContract>(patterns.getContext(), misses);
  patterns.add(raiseSumOfProducts).add(rearrangeGemm);
}
