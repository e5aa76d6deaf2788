//===- RefineShapes.cpp - Shapes that are dynamic only on paper -----------===//
//
// Canonicalization moves known shapes through most ops. These patterns move
// them through the rest.
//
//===----------------------------------------------------------------------===//

#include "Rewriting.h"

#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"

namespace tile::frontend {
#define GEN_PASS_DEF_REFINESHAPESPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;
using namespace tile::frontend;

static bool isDynamic(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

/// `value` as it was before a cast forgot some of its shape.
static Value skipCast(Value value) {
  auto cast = value.getDefiningOp<tensor::CastOp>();
  return tensor::canFoldIntoConsumerOp(cast) ? cast.getSource() : value;
}

static Value castTo(OpBuilder &builder, Value value, Type type) {
  return builder.createOrFold<tensor::CastOp>(value.getLoc(), type, value);
}

/// Gives `op` other operands and result types. Its users see the old types.
static void retype(PatternRewriter &rewriter, Operation *op,
                   ValueRange operands, TypeRange types) {
  rewriter.modifyOpInPlace(op, [&] { op->setOperands(operands); });
  rewriter.setInsertionPointAfter(op);
  for (auto [result, type] : llvm::zip_equal(op->getResults(), types)) {
    if (result.getType() == type)
      continue;
    auto cast = tensor::CastOp::create(rewriter, op->getLoc(), result.getType(),
                                       result);
    rewriter.replaceAllUsesExcept(result, cast, cast);
    rewriter.modifyOpInPlace(op, [&] { result.setType(type); });
  }
}

/// The operands of `op` without their casts, unless none has one.
static std::optional<SmallVector<Value>> skipCasts(Operation *op) {
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOperands(), skipCast);
  if (llvm::equal(operands, op->getOperands()))
    return std::nullopt;
  return operands;
}

static LogicalResult refineConcat(tensor::ConcatOp op,
                                  PatternRewriter &rewriter) {
  std::optional<SmallVector<Value>> operands = skipCasts(op);
  if (!operands || llvm::any_of(ValueRange(*operands).getTypes(), isDynamic))
    return failure();
  Value joined =
      tensor::ConcatOp::create(rewriter, op.getLoc(), op.getDim(), *operands);
  rewriter.replaceOp(op, castTo(rewriter, joined, op.getType()));
  return success();
}

/// The extents in a reshape's operand, if they are constants.
static std::optional<SmallVector<int64_t>> getExtents(Value shape) {
  DenseIntElementsAttr extents;
  if (!matchPattern(shape, m_Constant(&extents)))
    return std::nullopt;
  return llvm::map_to_vector(
      extents, [](const APInt &extent) { return extent.getSExtValue(); });
}

static LogicalResult refineReshape(tensor::ReshapeOp op,
                                   PatternRewriter &rewriter) {
  Value source = skipCast(op.getSource());
  auto sourceType = cast<TensorType>(source.getType());
  std::optional<SmallVector<int64_t>> extents = getExtents(op.getShape());
  if (!extents || isDynamic(sourceType) ||
      llvm::any_of(*extents, [](int64_t extent) { return extent < 0; }) ||
      llvm::product_of(*extents) != sourceType.getNumElements())
    return failure();
  Type type = sourceType.clone(*extents);
  if ((source == op.getSource() && type == op.getType()) ||
      failed(verifyCompatibleShape(type, op.getType())))
    return failure();
  retype(rewriter, op, {source, op.getShape()}, type);
  return success();
}

static LogicalResult refineResults(func::ReturnOp op,
                                   PatternRewriter &rewriter) {
  std::optional<SmallVector<Value>> operands = skipCasts(op);
  auto function = op.getParentOp();
  if (!operands || !function.getBody().hasOneBlock())
    return failure();
  retype(rewriter, op, *operands, {});
  function.setType(rewriter.getFunctionType(function.getArgumentTypes(),
                                            op.getOperandTypes()));
  return success();
}

namespace {

/// All tensors of an elementwise op have the shape that any of them has.
struct RefineElementwise : OpTraitRewritePattern<OpTrait::Elementwise> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (llvm::none_of(op->getResultTypes(), isDynamic))
      return failure();
    SmallVector<Value> operands =
        llvm::map_to_vector(op->getOperands(), skipCast);
    auto tensors = llvm::make_filter_range(
        operands, [](Value value) { return isa<TensorType>(value.getType()); });
    auto known = llvm::find_if(
        tensors, [](Value value) { return !isDynamic(value.getType()); });
    if (known == tensors.end() || llvm::any_of(tensors, [&](Value value) {
          return failed(
              verifyCompatibleShape(value.getType(), known->getType()));
        }))
      return failure();
    auto model = cast<ShapedType>(known->getType());
    auto refine = [&](Type type) -> Type {
      return model.clone(getElementTypeOrSelf(type));
    };
    for (Value &operand : tensors)
      operand = castTo(rewriter, operand, refine(operand.getType()));
    retype(rewriter, op, operands,
           llvm::map_to_vector(op->getResultTypes(), refine));
    return success();
  }
};

/// The results of torch-mlir's own ops have the types of their last operands.
struct RefineTmTensor : RewritePattern {
  explicit RefineTmTensor(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (op->getName().getDialectNamespace() != "tm_tensor" ||
        op->getNumResults() > op->getNumOperands() ||
        !llvm::equal(
            op->getResultTypes(),
            op->getOperands().take_back(op->getNumResults()).getTypes()))
      return failure();
    std::optional<SmallVector<Value>> operands = skipCasts(op);
    if (!operands)
      return failure();
    retype(rewriter, op, *operands,
           ValueRange(*operands).take_back(op->getNumResults()).getTypes());
    return success();
  }
};

struct RefineShapes : frontend::impl::RefineShapesPassBase<RefineShapes> {
  void runOnOperation() override {
    if (!hasValueOfType(getOperation(), isDynamic))
      return markAllAnalysesPreserved();
    RewritePatternSet patterns(&getContext());
    populateCanonicalizationPatterns(patterns);
    memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
    patterns.add<RefineElementwise, RefineTmTensor>(&getContext());
    patterns.add(refineConcat).add(refineReshape).add(refineResults);
    rewriteGreedily(getOperation(), std::move(patterns));
  }
};

} // namespace
