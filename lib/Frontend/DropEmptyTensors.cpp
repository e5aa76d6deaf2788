//===- DropEmptyTensors.cpp - Removes work on tensors without elements ----===//

#include "Rewriting.h"

#include "tile/Frontend/EmptyResults.h"

namespace tile::frontend {
#define GEN_PASS_DEF_DROPEMPTYTENSORSPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

static bool isEmpty(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() &&
         llvm::is_contained(tensor.getShape(), 0);
}

/// Returns one number in place of each empty result.
static void replaceResults(RewriterBase &rewriter, func::FuncOp function) {
  auto exit = dyn_cast<func::ReturnOp>(function.front().back());
  if (!exit || !function.getBody().hasOneBlock())
    return;
  rewriter.setInsertionPoint(exit);
  for (OpOperand &result : exit->getOpOperands()) {
    Type type = result.get().getType();
    if (!isEmpty(type))
      continue;
    function.setResultAttr(result.getOperandNumber(), kEmptyAttrName,
                           TypeAttr::get(type));
    result.set(
        arith::ConstantOp::create(rewriter, exit.getLoc(),
                                  rewriter.getZeroAttr(RankedTensorType::get(
                                      {}, rewriter.getI32Type()))));
  }
  function.setType(rewriter.getFunctionType(function.getArgumentTypes(),
                                            exit.getOperandTypes()));
}

/// Lets nothing depend on where a tensor without elements came from.
static void detach(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  for (OpOperand &operand : op->getOpOperands())
    if (Type type = operand.get().getType(); isEmpty(type))
      operand.set(
          tensor::EmptyOp::create(rewriter, op->getLoc(), type, ValueRange()));
}

static LogicalResult dropParts(tensor::ConcatOp op, PatternRewriter &rewriter) {
  SmallVector<Value> parts = llvm::filter_to_vector(
      op.getInputs(), [](Value part) { return !isEmpty(part.getType()); });
  if (parts.empty() || parts.size() == op.getInputs().size())
    return failure();
  rewriter.replaceOpWithNewOp<tensor::ConcatOp>(op, op.getType(), op.getDim(),
                                                parts);
  return success();
}

static LogicalResult dropInsertion(tensor::InsertSliceOp op,
                                   PatternRewriter &rewriter) {
  if (!isEmpty(op.getSourceType()))
    return failure();
  rewriter.replaceOp(op, op.getDest());
  return success();
}

static LogicalResult keepPadding(tensor::PadOp op, PatternRewriter &rewriter) {
  if (!isEmpty(op.getSourceType()) || !op.getType().hasStaticShape())
    return failure();
  auto padding = tensor::GenerateOp::create(rewriter, op.getLoc(), op.getType(),
                                            ValueRange());
  rewriter.inlineRegionBefore(op.getRegion(), padding.getBody(),
                              padding.getBody().end());
  rewriter.replaceOp(op, padding);
  return success();
}

/// Such a read is in a branch that is never taken, so any value will do.
static LogicalResult dropRead(tensor::ExtractOp op, PatternRewriter &rewriter) {
  TypedAttr zero = rewriter.getZeroAttr(op.getType());
  if (!isEmpty(op.getTensor().getType()) || !zero)
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, zero);
  return success();
}

/// A scatter of no updates gives its `targets`.
static LogicalResult dropScatter(Operation *op, ValueRange targets,
                                 Value updates, PatternRewriter &rewriter) {
  if (!isEmpty(updates.getType()) ||
      !llvm::equal(targets.getTypes(), op->getResultTypes()))
    return failure();
  rewriter.replaceOp(op, targets);
  return success();
}

static LogicalResult dropJaxScatter(Operation *op, PatternRewriter &rewriter) {
  ValueRange operands = op->getOperands();
  if (operands.size() <= op->getNumResults())
    return failure();
  return dropScatter(op, operands.take_front(op->getNumResults()),
                     operands.back(), rewriter);
}

static LogicalResult dropTorchScatter(Operation *op,
                                      PatternRewriter &rewriter) {
  ValueRange operands = op->getOperands();
  if (operands.empty())
    return failure();
  return dropScatter(op, operands.take_back(), operands.front(), rewriter);
}

namespace {

/// A reduction of nothing gives its initial values.
struct DropStructured : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.hasPureTensorSemantics() ||
        !llvm::is_contained(op.getStaticLoopRanges(), 0))
      return failure();
    rewriter.replaceOp(op, op.getDpsInits());
    return success();
  }
};

struct DropEmptyTensors
    : frontend::impl::DropEmptyTensorsPassBase<DropEmptyTensors> {
  void runOnOperation() override {
    if (!hasValueOfType(getOperation(), isEmpty))
      return markAllAnalysesPreserved();
    MLIRContext *context = &getContext();
    IRRewriter rewriter(context);
    replaceResults(rewriter, getOperation());
    getOperation().walk([&](Operation *op) { detach(rewriter, op); });
    // An op of an unknown dialect might have effects, and so is never dead.
    getOperation().walk([&](Operation *op) {
      if (!op->isRegistered() && op->getNumResults() > 0 &&
          llvm::all_of(op->getResultTypes(), isEmpty))
        rewriter.eraseOp(op);
    });

    RewritePatternSet patterns(context);
    populateCanonicalizationPatterns(patterns);
    patterns.add<DropStructured>(context);
    patterns.add(dropParts).add(dropInsertion).add(keepPadding).add(dropRead);
    patterns.add<NamedOpPattern>(context, "stablehlo.scatter", dropJaxScatter);
    patterns.add<NamedOpPattern>(context, "tm_tensor.scatter",
                                 dropTorchScatter);
    rewriteGreedily(getOperation(), std::move(patterns));
  }
};

} // namespace
