//===- WindowScans.cpp - The scans that JAX writes as windows -------------===//
//
// JAX pads a line of n elements with n - 1 neutral ones, and reduces each
// window of n. Taken as written, that is quadratic in both time and memory.
//
//===----------------------------------------------------------------------===//

#include "OrderingPatterns.h"

#include "tile/Dialect/Mid/IR/MidOrderingOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

/// Whether `result` is `log(exp(a) + exp(b))`, in its usual stable form.
static bool isLogAddExp(Value result, Value a, Value b) {
  auto left = matchers::m_Val(a), right = matchers::m_Val(b);
  auto difference = m_Op<arith::SubFOp>(left, right);
  auto smaller =
      m_Op<math::ExpOp>(m_Op<arith::NegFOp>(m_Op<math::AbsFOp>(difference)));
  auto sum = m_Op<arith::AddFOp>(m_Op<arith::MaximumFOp>(left, right),
                                 m_Op<math::Log1pOp>(smaller));
  // Equal infinities have no difference.
  auto guarded =
      m_Op<arith::SelectOp>(m_Op<arith::CmpFOp>(difference, difference),
                            m_Op<arith::AddFOp>(left, right), sum);
  return matchPattern(result, guarded) &&
         result.getDefiningOp()
                 ->getOperand(0)
                 .getDefiningOp<arith::CmpFOp>()
                 .getPredicate() == arith::CmpFPredicate::UNE;
}

/// Whether `result` is an associative and commutative function of `total` and
/// `term`, which `padding` does not change.
static bool combinesFreely(Value result, Value total, Value term,
                           Attribute padding) {
  if (isLogAddExp(result, total, term))
    return matchPattern(padding, m_NegInfFloat());
  Operation *step = result.getDefiningOp();
  return step && mid::getCombiningKind(step) &&
         llvm::is_contained(step->getOperands(), total) &&
         llvm::is_contained(step->getOperands(), term) &&
         arith::getNeutralElement(step) == padding;
}

/// The one dimension along which `op` slides a window over its first input.
static std::optional<unsigned> findSlidingDim(linalg::GenericOp op) {
  AffineMap input = op.getIndexingMapsArray().front();
  AffineMap output = op.getIndexingMapsArray().back();
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  if (reductions.size() != 1 || !output.isProjectedPermutation() ||
      output.isFunctionOfDim(reductions[0]) ||
      output.getNumResults() != op.getNumParallelLoops() ||
      input.getNumResults() != output.getNumResults())
    return std::nullopt;
  AffineExpr offset = getAffineDimExpr(reductions[0], op.getContext());
  for (unsigned dim : llvm::seq(output.getNumResults())) {
    AffineExpr own = output.getResult(dim);
    if (input.getResult(dim) == own + offset &&
        input.dropResult(dim) == output.dropResult(dim) &&
        op.getStaticLoopRanges()[reductions[0]] ==
            mid::getShapeOf(op->getResult(0))[dim])
      return dim;
  }
  return std::nullopt;
}

namespace {
struct ConvertWindowScan : OpRewritePattern<linalg::GenericOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(linalg::GenericOp op,
                                PatternRewriter &rewriter) const override {
    auto pad = op.getInputs().empty()
                   ? nullptr
                   : op.getInputs().front().getDefiningOp<tensor::PadOp>();
    if (!pad || op.getNumResults() != 1 ||
        op->getResult(0).getType() != pad.getSourceType())
      return failure();
    Block &block = *op.getBody();
    Value total = block.getArguments().back(), term = block.getArgument(0);
    Value padding = pad.getConstantPaddingValue();
    Attribute number;
    std::optional<unsigned> dim = findSlidingDim(op);
    if (!dim || !padding || !matchPattern(padding, m_Constant(&number)) ||
        !mid::getScalarType(total.getType()) || op.hasDynamicShape() ||
        !isMemoryEffectFree(op) ||
        !combinesFreely(block.back().getOperand(0), total, term, number))
      return failure();

    ArrayRef<int64_t> shape = pad.getSourceType().getShape();
    Index none(shape.size(), 0), almostAll = none;
    almostAll[*dim] = shape[*dim] - 1;
    auto pads = [&](ArrayRef<int64_t> low, ArrayRef<int64_t> high) {
      return pad.getStaticLow() == low && pad.getStaticHigh() == high;
    };
    if (!pads(almostAll, none) && !pads(none, almostAll))
      return failure();
    Strides access = Strides::rowMajor(shape);
    if (pads(none, almostAll)) {
      access.offset = almostAll[*dim] * access.strides[*dim];
      access.strides[*dim] *= -1;
    }
    View direction = View(shape).read(access, shape);

    SmallVector<Type, 2> arguments(2, total.getType());
    FailureOr<frontend::ScalarBody> body = frontend::ScalarBody::read(
        op, block, {total, term}, arguments, total.getType());
    if (failed(body))
      return failure();
    mid::FlatBuilder flat(rewriter, op.getLoc());
    auto scan = mid::ScanOp::create(rewriter, op.getLoc(),
                                    flat.view(pad.getSource(), direction), *dim,
                                    /*associative=*/true);
    setBody(rewriter, scan, *body, arguments);
    auto started = mid::MapOp::create(
        rewriter, op.getLoc(), scan.getType(),
        ValueRange{op.getOutputs().front(), flat.view(scan, direction)});
    setBody(rewriter, started, *body, arguments);
    rewriter.replaceOp(op, started);
    return success();
  }
};
} // namespace

void importer::convertWindowScans(func::FuncOp entry) {
  RewritePatternSet patterns(entry.getContext());
  patterns.add<ConvertWindowScan>(entry.getContext());
  walkAndApplyPatterns(entry, std::move(patterns));
}
