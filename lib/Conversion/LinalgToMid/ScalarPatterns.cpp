//===- ScalarPatterns.cpp - Scalars, within bodies and without ------------===//

#include "Import.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;

Value importer::extract(mid::FlatBuilder flat, Value source, ValueRange indices,
                        int64_t size) {
  return mid::ExtractOp::create(
      flat.builder, flat.location,
      RankedTensorType::get(size, getElementTypeOrSelf(source)), source,
      indices);
}

void importer::liftBody(ConversionPatternRewriter &rewriter,
                        mid::FlatBuilder flat, mid::BodyLifter &lifter,
                        Block &body, ArrayRef<unsigned> loops,
                        bool keepsAssertions) {
  visitUsedValuesDefinedAbove(*body.getParent(), [&](OpOperand *use) {
    if (!isa<TensorType>(use->get().getType()) && !lifter.lookUp(use->get()))
      lifter.bind(use->get(), rewriter.getRemappedValue(use->get()));
  });
  for (Operation &op : body.without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(op)) {
      lifter.bindIndex(index, loops[index.getDim()]);
    } else if (auto read = dyn_cast<tensor::ExtractOp>(op)) {
      SmallVector<Value> indices = llvm::map_to_vector(
          read.getIndices(), [&](Value index) { return lifter.lookUp(index); });
      lifter.bind(read,
                  extract(flat, rewriter.getRemappedValue(read.getTensor()),
                          indices, lifter.getSize()));
    } else if (!isa<cf::AssertOp>(op)) {
      lifter.lift(&op);
    }
  }
  if (!keepsAssertions)
    return;
  for (cf::AssertOp check : body.getOps<cf::AssertOp>())
    mid::AssertOp::create(rewriter, check.getLoc(),
                          lifter.getConditions(check.getArg()), check.getMsg());
}

namespace {
struct ConvertConstant : OpConversionPattern<arith::ConstantOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(arith::ConstantOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    TypedAttr number = op.getValue();
    if (auto splat = dyn_cast<SplatElementsAttr>(number))
      number = splat.getSplatValue<TypedAttr>();
    if (number.getType().isIndex())
      number = rewriter.getI64IntegerAttr(cast<IntegerAttr>(number).getInt());
    rewriter.replaceOp(op, mid::FlatBuilder(rewriter, op.getLoc())
                               .splat(number, mid::getShapeOf(op)));
    return success();
  }
};

/// Arithmetic on scalars or indices, or a choice between whole tensors.
struct ConvertArithmetic : OpTraitConversionPattern<OpTrait::Elementwise> {
  using OpTraitConversionPattern::OpTraitConversionPattern;

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    mid::FlatBuilder flat(rewriter, op->getLoc());
    Value result = op->getResult(0);
    ArrayRef<int64_t> shape = mid::getShapeOf(result);
    mid::BodyLifter lifter(flat, shape);
    for (auto [before, after] : llvm::zip_equal(op->getOperands(), operands))
      lifter.bind(before, after);
    lifter.lift(op);
    rewriter.replaceOp(op, flat.reshape(lifter.lookUp(result), shape));
    return success();
  }
};

struct ConvertAssert : OpConversionPattern<cf::AssertOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(cf::AssertOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<mid::AssertOp>(op, adaptor.getArg(),
                                               op.getMsg());
    return success();
  }
};
} // namespace

void importer::populateScalarPatterns(const TypeConverter &converter,
                                      RewritePatternSet &patterns) {
  patterns.add<ConvertArithmetic, ConvertAssert, ConvertConstant>(
      converter, patterns.getContext());
}
