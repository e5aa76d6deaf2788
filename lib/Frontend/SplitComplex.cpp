//===- SplitComplex.cpp - Complex numbers as two real ones ----------------===//

#include "tile/Frontend/Numbers.h"
#include "tile/Frontend/Passes.h"

#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tile::frontend {
#define GEN_PASS_DEF_SPLITCOMPLEXPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;

namespace {
enum Part { kReal, kImaginary };
} // namespace

using Parts = SmallVector<Value, 2>;

static bool isComplex(Type type) {
  return frontend::getNumberKind(type) == NumberKind::Complex &&
         isa<ComplexType, RankedTensorType>(type);
}

static Type getPartType(Type type) {
  Type part = cast<ComplexType>(getElementTypeOrSelf(type)).getElementType();
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.clone(part) : part;
}

static Value takePart(OpBuilder &builder, Location location, Value number,
                      Part part) {
  if (part == kReal)
    return complex::ReOp::create(builder, location, number);
  return complex::ImOp::create(builder, location, number);
}

static SmallVector<Value> flatten(ArrayRef<ValueRange> groups) {
  SmallVector<Value> values;
  for (ValueRange group : groups)
    llvm::append_range(values, group);
  return values;
}

/// Replaces `op` by `split`, which has two results for each complex one.
static void replaceBySplit(ConversionPatternRewriter &rewriter, Operation *op,
                           Operation *split) {
  SmallVector<ValueRange> groups;
  ValueRange rest = split->getResults();
  for (Type type : op->getResultTypes()) {
    groups.push_back(rest.take_front(isComplex(type) ? 2 : 1));
    rest = rest.drop_front(groups.back().size());
  }
  rewriter.replaceOpWithMultiple(op, groups);
}

//===----------------------------------------------------------------------===//
// Pairs, which the host gives and takes
//===----------------------------------------------------------------------===//

namespace {
/// Where one part lies in a static tensor of pairs.
struct PartSlice {
  PartSlice(Builder &builder, Value pairs, Part part)
      : sizes(getAsIndexOpFoldResult(
            builder.getContext(),
            cast<ShapedType>(pairs.getType()).getShape())),
        offsets(sizes.size(), builder.getIndexAttr(0)),
        strides(sizes.size(), builder.getIndexAttr(1)) {
    offsets.back() = builder.getIndexAttr(part);
    sizes.back() = builder.getIndexAttr(1);
  }

  SmallVector<OpFoldResult> sizes, offsets, strides;
};
} // namespace

/// A tensor without elements has no valid slice.
static bool isEmpty(RankedTensorType type) {
  return llvm::is_contained(type.getShape(), 0);
}

/// The parts of the value of `type` that `pairs` holds.
static Parts separate(ImplicitLocOpBuilder &builder, Value pairs, Type type) {
  Parts parts;
  for (Part part : {kReal, kImaginary}) {
    auto tensor = dyn_cast<RankedTensorType>(getPartType(type));
    PartSlice slice(builder, pairs, part);
    if (tensor && isEmpty(tensor))
      parts.push_back(tensor::EmptyOp::create(builder, tensor.getShape(),
                                              tensor.getElementType()));
    else if (tensor)
      parts.push_back(tensor::ExtractSliceOp::create(
          builder, tensor, pairs, slice.offsets, slice.sizes, slice.strides));
    else
      parts.push_back(tensor::ExtractOp::create(
          builder, pairs,
          ValueRange(
              arith::ConstantIndexOp::create(builder, part).getResult())));
  }
  return parts;
}

static Value pairUp(ImplicitLocOpBuilder &builder, ValueRange parts,
                    RankedTensorType type) {
  if (!isa<TensorType>(parts.front().getType()))
    return tensor::FromElementsOp::create(builder, type, parts);
  Value pairs =
      tensor::EmptyOp::create(builder, type.getShape(), type.getElementType());
  if (isEmpty(type))
    return pairs;
  for (Part part : {kReal, kImaginary}) {
    PartSlice slice(builder, pairs, part);
    pairs = tensor::InsertSliceOp::create(
        builder, parts[part], pairs, slice.offsets, slice.sizes, slice.strides);
  }
  return pairs;
}

/// The value of `type` that has these parts. For a tensor it is a cast, which
/// cancels once its users are split.
static Value join(OpBuilder &builder, Type type, ValueRange parts,
                  Location location) {
  if (isa<ComplexType>(type))
    return complex::CreateOp::create(builder, location, type, parts[kReal],
                                     parts[kImaginary]);
  return UnrealizedConversionCastOp::create(builder, location, type, parts)
      .getResult(0);
}

/// The converse of `join`.
static SmallVector<Value> split(OpBuilder &builder, TypeRange types,
                                ValueRange whole, Location location) {
  if (whole.size() != 1)
    return {};
  if (isa<ComplexType>(whole.front().getType()))
    return {takePart(builder, location, whole.front(), kReal),
            takePart(builder, location, whole.front(), kImaginary)};
  return UnrealizedConversionCastOp::create(builder, location, types, whole)
      .getResults();
}

static Value toPairs(ImplicitLocOpBuilder &builder, Value whole) {
  SmallVector<Type> parts(2, getPartType(whole.getType()));
  return pairUp(
      builder, split(builder, parts, whole, builder.getLoc()),
      cast<RankedTensorType>(frontend::getTypeOfScalars(whole.getType())));
}

static void separateCastPairs(UnrealizedConversionCastOp op) {
  if (op.getNumOperands() != 1 || op.getNumResults() != 1)
    return;
  Value pairs = op.getOperand(0), whole = op.getResult(0);
  bool joins = isComplex(whole.getType());
  if (!joins)
    std::swap(pairs, whole);
  Type type = whole.getType();
  if (!isComplex(type) || pairs.getType() != frontend::getTypeOfScalars(type) ||
      !cast<ShapedType>(pairs.getType()).hasStaticShape())
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  if (joins)
    whole.replaceAllUsesWith(
        join(builder, type, separate(builder, pairs, type), op.getLoc()));
  else
    pairs.replaceAllUsesWith(toPairs(builder, whole));
  op.erase();
}

/// Makes the function take and give pairs, if their shapes are static.
static void rewriteSignature(func::FuncOp function) {
  auto getPairs = [](Type type) {
    auto pairs = dyn_cast<RankedTensorType>(frontend::getTypeOfScalars(type));
    return isComplex(type) && pairs.hasStaticShape() ? pairs : nullptr;
  };
  Block &body = function.front();
  auto builder = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &body);
  StringAttr name =
      builder.getStringAttr(stringifyNumberKind(NumberKind::Complex));
  for (BlockArgument argument : body.getArguments()) {
    Type type = argument.getType();
    if (!getPairs(type))
      continue;
    argument.setType(getPairs(type));
    Value whole = frontend::castFromScalars(builder, argument, type);
    argument.replaceAllUsesExcept(whole, whole.getDefiningOp());
    function.setArgAttr(argument.getArgNumber(), frontend::kNumbersAttrName,
                        name);
  }

  Operation *terminator = body.getTerminator();
  builder.setInsertionPoint(terminator);
  for (OpOperand &result : terminator->getOpOperands()) {
    Type type = result.get().getType();
    if (!getPairs(type))
      continue;
    builder.setLoc(result.get().getLoc());
    result.set(toPairs(builder, result.get()));
    function.setResultAttr(result.getOperandNumber(),
                           frontend::kNumbersAttrName, name);
  }
  function.setType(builder.getFunctionType(body.getArgumentTypes(),
                                           terminator->getOperandTypes()));
}

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

/// Whether `op` does with each part what it does with the whole.
static bool onlyMovesElements(Operation *op) {
  return isa<arith::SelectOp, tensor::CastOp, tensor::CollapseShapeOp,
             tensor::ConcatOp, tensor::DimOp, tensor::EmptyOp,
             tensor::ExpandShapeOp, tensor::ExtractOp, tensor::ExtractSliceOp,
             tensor::FromElementsOp, tensor::GenerateOp, tensor::InsertOp,
             tensor::InsertSliceOp, tensor::PadOp, tensor::ReshapeOp,
             tensor::SplatOp>(op);
}

/// Whether `op` could as well take two tensors in the place of each one.
static bool isVariadic(Operation *op) {
  return isa<linalg::YieldOp>(op) ||
         llvm::is_contained({"stablehlo.scatter", "stablehlo.return"},
                            op->getName().getStringRef());
}

namespace {

struct SplitConstant : OpConversionPattern<arith::ConstantOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(arith::ConstantOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
    if (auto splat = dyn_cast<SplatElementsAttr>(op.getValue())) {
      auto type = cast<ShapedType>(getPartType(op.getType()));
      Parts parts;
      for (Attribute part : splat.getSplatValue<ArrayAttr>())
        parts.push_back(arith::ConstantOp::create(
            builder, DenseElementsAttr::get(type, part)));
      rewriter.replaceOpWithMultiple(op, {parts});
      return success();
    }
    ElementsAttr scalars =
        frontend::getScalars(cast<ElementsAttr>(op.getValue()));
    if (!scalars)
      return rewriter.notifyMatchFailure(op, "its data is not dense");
    auto pairs = arith::ConstantOp::create(builder, scalars);
    rewriter.replaceOpWithMultiple(op,
                                   {separate(builder, pairs, op.getType())});
    return success();
  }
};

/// Copies an op that only moves elements, once for each part.
struct SplitMove : ConversionPattern {
  SplitMove(const TypeConverter &converter, MLIRContext *context)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), /*benefit=*/1,
                          context) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (!onlyMovesElements(op))
      return failure();
    Parts parts = {copy(op, operands, kReal, rewriter)};
    if (isComplex(op->getResultTypes().front()))
      parts.push_back(copy(op, operands, kImaginary, rewriter));
    rewriter.replaceOpWithMultiple(op, {parts});
    return success();
  }

  static Value copy(Operation *op, ArrayRef<ValueRange> operands, Part part,
                    ConversionPatternRewriter &rewriter) {
    Operation *moved = rewriter.clone(*op);
    moved->setOperands(llvm::map_to_vector(operands, [&](ValueRange group) {
      return part == kReal ? group.front() : group.back();
    }));
    Value result = moved->getResult(0);
    if (isComplex(result.getType()))
      result.setType(getPartType(result.getType()));
    for (Region &region : moved->getRegions()) {
      OpBuilder::InsertionGuard guard(rewriter);
      Operation *yield = region.front().getTerminator();
      rewriter.setInsertionPoint(yield);
      yield->setOperand(
          0, takePart(rewriter, yield->getLoc(), yield->getOperand(0), part));
    }
    return result;
  }
};

struct SplitVariadic : ConversionPattern {
  SplitVariadic(const TypeConverter &converter, MLIRContext *context)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), /*benefit=*/1,
                          context) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    OperationState state(op->getLoc(), op->getName(), flatten(operands), {},
                         op->getAttrs());
    if (!isVariadic(op) ||
        failed(typeConverter->convertTypes(op->getResultTypes(), state.types)))
      return failure();
    state.propertiesAttr = op->getPropertiesAsAttribute();
    for (unsigned count = op->getNumRegions(); count > 0; --count)
      state.addRegion();
    Operation *split = rewriter.create(state);
    for (auto [from, to] :
         llvm::zip_equal(op->getRegions(), split->getRegions())) {
      rewriter.inlineRegionBefore(from, to, to.end());
      if (failed(rewriter.convertRegionTypes(&to, *typeConverter)))
        return failure();
    }
    replaceBySplit(rewriter, op, split);
    return success();
  }
};

/// Makes a linalg.generic with two operands for each complex one.
struct SplitLinalg : OpInterfaceConversionPattern<linalg::LinalgOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(linalg::LinalgOp op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (!op.hasPureTensorSemantics() ||
        op.getBlock()->getNumArguments() != operands.size())
      return rewriter.notifyMatchFailure(op,
                                         "it has no generic form on tensors");
    SmallVector<AffineMap> maps;
    for (auto [map, group] :
         llvm::zip_equal(op.getIndexingMapsArray(), operands))
      maps.append(group.size(), map);
    SmallVector<Value> inits = flatten(operands.take_back(op.getNumDpsInits()));
    auto split = linalg::GenericOp::create(
        rewriter, op.getLoc(), TypeRange(ValueRange(inits)),
        flatten(operands.take_front(op.getNumDpsInputs())), inits, maps,
        op.getIteratorTypesArray());
    Region &body = split.getRegion();
    rewriter.inlineRegionBefore(op->getRegion(0), body, body.end());
    if (failed(rewriter.convertRegionTypes(&body, *typeConverter)))
      return failure();
    replaceBySplit(rewriter, op, split);
    return success();
  }
};

/// Makes four real contractions, as only those can become matrix products.
struct SplitContraction : OpInterfaceConversionPattern<linalg::LinalgOp> {
  SplitContraction(const TypeConverter &converter, MLIRContext *context)
      : Base(converter, context, /*benefit=*/2) {}

  LogicalResult
  matchAndRewrite(linalg::LinalgOp op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override {
    // Upstream also admits unary ops, such as a conjugation, around the two.
    if (!op.hasPureTensorSemantics() ||
        !linalg::isaContractionOpInterface(op) ||
        !llvm::all_of(op.getBlock()->without_terminator(),
                      [](Operation &inner) {
                        return isa<complex::MulOp, complex::AddOp>(inner);
                      }))
      return rewriter.notifyMatchFailure(op, "it is no sum of products");
    auto writeBody = [](OpBuilder &builder, Location location, ValueRange x) {
      Value product = arith::MulFOp::create(builder, location, x[0], x[1]);
      Value sum = arith::AddFOp::create(builder, location, x[2], product);
      linalg::YieldOp::create(builder, location, sum);
    };
    auto addProducts = [&](Value sum, Value lhs, Value rhs) {
      return linalg::GenericOp::create(rewriter, op.getLoc(), sum.getType(),
                                       ValueRange{lhs, rhs}, sum,
                                       op.getIndexingMapsArray(),
                                       op.getIteratorTypesArray(), writeBody)
          .getResult(0);
    };
    ValueRange x = operands[0], y = operands[1], start = operands[2];
    Value negated = arith::NegFOp::create(rewriter, op.getLoc(), x[kImaginary]);
    Value real = addProducts(start[kReal], x[kReal], y[kReal]);
    real = addProducts(real, negated, y[kImaginary]);
    Value imaginary = addProducts(start[kImaginary], x[kReal], y[kImaginary]);
    imaginary = addProducts(imaginary, x[kImaginary], y[kReal]);
    rewriter.replaceOpWithMultiple(op, {Parts{real, imaginary}});
    return success();
  }
};

} // namespace

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

static bool touchesComplex(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isComplex) ||
         llvm::any_of(op->getResultTypes(), isComplex);
}

/// Leaves complex values only among the ops of the complex dialect.
static LogicalResult splitValues(func::FuncOp function) {
  TypeConverter converter;
  converter.addConversion([](Type type, SmallVectorImpl<Type> &types) {
    isComplex(type) ? types.append(2, getPartType(type))
                    : types.push_back(type);
    return success();
  });
  converter.addSourceMaterialization(join);
  converter.addTargetMaterialization(split);

  MLIRContext *context = function.getContext();
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal([](Operation *op) {
    bool hasPattern = onlyMovesElements(op) || isVariadic(op) ||
                      isa<arith::ConstantOp, linalg::LinalgOp>(op);
    return !hasPattern || !touchesComplex(op);
  });
  RewritePatternSet patterns(context);
  patterns.add<SplitConstant, SplitContraction, SplitLinalg, SplitMove,
               SplitVariadic>(converter, context);
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  return applyPartialConversion(function, target, std::move(patterns));
}

static LogicalResult expandArithmetic(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  ConversionTarget target(*context);
  target.addLegalDialect<arith::ArithDialect, math::MathDialect>();
  target.addLegalOp<complex::CreateOp, complex::ImOp, complex::ReOp>();
  RewritePatternSet patterns(context);
  populateComplexToStandardConversionPatterns(patterns);
  return applyPartialConversion(function, target, std::move(patterns));
}

/// Cancels what joins parts against what takes them apart. Other ops are not
/// folded, which could merge constants that differ only in name.
static LogicalResult cancelJoins(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<complex::ConstantOp, complex::CreateOp, complex::ImOp,
            complex::ReOp, UnrealizedConversionCastOp>(op))
      ops.push_back(op);
  });
  return applyOpPatternsGreedily(ops, {},
                                 GreedyRewriteConfig().setStrictness(
                                     GreedyRewriteStrictness::ExistingOps));
}

namespace {
struct SplitComplex : frontend::impl::SplitComplexPassBase<SplitComplex> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    auto find = [](Operation *op) {
      return touchesComplex(op) ? WalkResult::interrupt()
                                : WalkResult::advance();
    };
    if (!function.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(function.front().back()) ||
        (llvm::none_of(function.getArgumentTypes(), isComplex) &&
         !function.walk(find).wasInterrupted()))
      return markAllAnalysesPreserved();
    rewriteSignature(function);
    function.walk(separateCastPairs);
    if (failed(splitValues(function)) || failed(expandArithmetic(function)) ||
        failed(cancelJoins(function)))
      signalPassFailure();
  }
};
} // namespace
