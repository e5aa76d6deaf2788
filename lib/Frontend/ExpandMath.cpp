//===- ExpandMath.cpp - Spells compound arithmetic in simple steps --------===//

#include "tile/Frontend/Passes.h"
#include "tile/Support/IR/Types.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace tile::frontend {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

/// `value` in F32, unless it is that wide already.
static Value widen(OpBuilder &builder, Value value) {
  if (getElementTypeOrSelf(value).getIntOrFloatBitWidth() >= 32)
    return value;
  return arith::ExtFOp::create(
      builder, value.getLoc(),
      withElements(value.getType(), builder.getF32Type()), value);
}

static LogicalResult replaceRounded(PatternRewriter &rewriter, Operation *op,
                                    Value wide) {
  Type type = op->getResult(0).getType();
  if (wide.getType() == type)
    rewriter.replaceOp(op, wide);
  else
    rewriter.replaceOpWithNewOp<arith::TruncFOp>(op, type, wide);
  return success();
}

static LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  Value below = arith::MinimumFOp::create(rewriter, op.getLoc(), op.getValue(),
                                          op.getMax());
  rewriter.replaceOpWithNewOp<arith::MaximumFOp>(op, below, op.getMin());
  return success();
}

static LogicalResult expandFma(math::FmaOp op, PatternRewriter &rewriter) {
  // A product of narrower values is exact in F32.
  Value a = widen(rewriter, op.getA()), b = widen(rewriter, op.getB()),
        c = widen(rewriter, op.getC());
  Value product = arith::MulFOp::create(rewriter, op.getLoc(), a, b);
  return replaceRounded(
      rewriter, op, arith::AddFOp::create(rewriter, op.getLoc(), product, c));
}

static LogicalResult expandPower(math::FPowIOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  Value exponent = op.getRhs();
  auto raise = [&](Value base) -> Value {
    return math::PowFOp::create(
        builder, base,
        builder.createOrFold<arith::SIToFPOp>(base.getType(), exponent));
  };
  constexpr int kExactBitsOfEveryFloat = 4;
  if (APInt known; matchPattern(exponent, m_ConstantInt(&known)) &&
                   known.isSignedIntN(kExactBitsOfEveryFloat))
    return replaceRounded(rewriter, op, raise(op.getLhs()));
  // Rounding makes a large exponent even.
  Value base = widen(builder, op.getLhs()), power = raise(base);
  Value one =
      createScalarOrSplatConstant(builder, op.getLoc(), exponent.getType(), 1);
  Value isOdd =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                            arith::AndIOp::create(builder, exponent, one), one);
  Value oddPower = math::CopySignOp::create(builder, power, base);
  return replaceRounded(
      rewriter, op, arith::SelectOp::create(builder, isOdd, oddPower, power));
}

template <typename Op, arith::CmpFPredicate Predicate>
static LogicalResult compareToInfinity(Op op, PatternRewriter &rewriter) {
  Value operand = op.getOperand();
  // Some narrower types have no infinity.
  if (!getElementTypeOrSelf(operand).isF16())
    operand = widen(rewriter, operand);
  auto type = cast<FloatType>(getElementTypeOrSelf(operand));
  Value size = math::AbsFOp::create(rewriter, op.getLoc(), operand);
  Value infinity =
      createScalarOrSplatConstant(rewriter, op.getLoc(), operand.getType(),
                                  APFloat::getInf(type.getFloatSemantics()));
  rewriter.replaceOpWithNewOp<arith::CmpFOp>(op, Predicate, size, infinity);
  return success();
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

/// Upstream's expansion spells divisions with selects, which would hide that
/// most of them keep indices linear.
static Value evaluate(ImplicitLocOpBuilder &builder, AffineExpr expression,
                      ValueRange dims, ValueRange symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return arith::ConstantIndexOp::create(builder, constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expression))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Value lhs = evaluate(builder, binary.getLHS(), dims, symbols);
  Value rhs = evaluate(builder, binary.getRHS(), dims, symbols);
  switch (expression.getKind()) {
  case AffineExprKind::Add:
    return arith::AddIOp::create(builder, lhs, rhs);
  case AffineExprKind::Mul:
    return arith::MulIOp::create(builder, lhs, rhs);
  case AffineExprKind::FloorDiv:
    return arith::FloorDivSIOp::create(builder, lhs, rhs);
  case AffineExprKind::CeilDiv:
    return arith::CeilDivSIOp::create(builder, lhs, rhs);
  default:
    Value turns = arith::FloorDivSIOp::create(builder, lhs, rhs);
    return arith::SubIOp::create(builder, lhs,
                                 arith::MulIOp::create(builder, turns, rhs));
  }
}

static LogicalResult expandApply(affine::AffineApplyOp op,
                                 PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  rewriter.replaceOp(op, evaluate(builder, op.getMap().getResult(0),
                                  op.getDimOperands(), op.getSymbolOperands()));
  return success();
}

static bool divides(AffineExpr index) {
  return index
      .walk([](AffineExpr part) {
        return isa<AffineBinaryOpExpr>(part) &&
                       part.getKind() != AffineExprKind::Add &&
                       (part.getKind() != AffineExprKind::Mul ||
                        !part.isPureAffine())
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Has the body itself read the inputs whose indices are not linear.
static LogicalResult extractInputs(linalg::GenericOp op,
                                   PatternRewriter &rewriter) {
  bool changed = false;
  for (OpOperand *input : op.getDpsInputOperands()) {
    ArrayRef<AffineExpr> map = op.getMatchingIndexingMap(input).getResults();
    if (llvm::none_of(map, divides) || !isa<TensorType>(input->get().getType()))
      continue;
    auto builder =
        ImplicitLocOpBuilder::atBlockBegin(op.getLoc(), op.getBody());
    SmallVector<Value> loops, indices;
    for (unsigned loop : llvm::seq(op.getNumLoops()))
      loops.push_back(linalg::IndexOp::create(builder, loop));
    for (AffineExpr index : map)
      indices.push_back(evaluate(builder, index, loops, {}));
    rewriter.replaceAllUsesWith(
        op.getMatchingBlockArgument(input),
        tensor::ExtractOp::create(builder, input->get(), indices));
    changed = true;
  }
  return success(changed);
}

namespace {
struct ExpandMathPass : frontend::impl::ExpandMathPassBase<ExpandMathPass> {
  void runOnOperation() override {
    using enum arith::CmpFPredicate;
    RewritePatternSet patterns(&getContext());
    patterns.add(expandClamp)
        .add(expandFma)
        .add(expandPower)
        .add(compareToInfinity<math::IsFiniteOp, OLT>)
        .add(compareToInfinity<math::IsInfOp, OEQ>)
        .add(compareToInfinity<math::IsNaNOp, UNO>)
        .add(expandApply)
        .add(extractInputs);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
