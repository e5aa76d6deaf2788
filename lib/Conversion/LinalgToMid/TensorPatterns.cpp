//===- TensorPatterns.cpp - The tensor dialect ----------------------------===//

#include "Import.h"

#include "tile/Dialect/Mid/IR/MidStateOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace tile;
using namespace tile::importer;
using arith::CmpIPredicate;
using mid::Elements;
using mid::FlatBuilder;
using mid::getShapeOf;

namespace {
/// What each function below gets, to make the elements of its op's result.
struct Target {
  ConversionPatternRewriter &rewriter;
  FlatBuilder flat;
  RankedTensorType type;

  int64_t size() const { return type.getNumElements(); }
  /// An offset or a stride, for each element.
  Value spread(OpFoldResult index) {
    if (auto value = dyn_cast<Value>(index))
      return flat.get(
          Elements(rewriter.getRemappedValue(value)).stretch(size()));
    return flat.integer(rewriter.getI64Type(), size(),
                        *getConstantIntValue(index));
  }
};
} // namespace

/// `part`, at `offsets` in a tensor of zeros.
static Value place(FlatBuilder flat, Value part, Index offsets,
                   ArrayRef<int64_t> shape) {
  llvm::transform(offsets, offsets.begin(), std::negate<>());
  return flat.view(part, View(getShapeOf(part)).slice(offsets, shape));
}

/// Selects among parts that are each padded to the size of the result. A map
/// reads few tensors, so many parts are joined in a tree.
static Value concatenate(FlatBuilder flat, ValueRange parts, size_t dim) {
  if (parts.size() == 1)
    return parts.front();
  Shape shape(getShapeOf(parts.front()));
  for (Value part : parts.drop_front())
    shape[dim] += getShapeOf(part)[dim];

  Value whole;
  Index offsets(shape.size(), 0);
  size_t groupSize = llvm::divideCeil(parts.size(), mid::kMaxMapOperands);
  while (!parts.empty()) {
    ValueRange group = parts.take_front(groupSize);
    parts = parts.drop_front(group.size());
    Value joined = concatenate(flat, group, dim);
    Value placed = place(flat, joined, offsets, shape);
    if (whole) {
      Value isReached =
          flat.compare(CmpIPredicate::sge,
                       flat.iota(Strides::digit(shape, dim)), offsets[dim]);
      placed = flat.getLike(flat.select(isReached, placed, whole), placed);
    }
    whole = placed;
    offsets[dim] += getShapeOf(joined)[dim];
  }
  return whole;
}

/// `whole`, with `part` written over it. Without strides, all are 1.
static Value insert(Target target, Value part, Value whole,
                    ArrayRef<OpFoldResult> offsets,
                    ArrayRef<OpFoldResult> strides = {}) {
  FlatBuilder flat = target.flat;
  ArrayRef<int64_t> shape = target.type.getShape();
  std::optional<double> background = Elements(whole).getReal();
  if (auto known = getConstantIntValues(offsets);
      known && llvm::all_of(*known, llvm::isInt<32>) &&
      llvm::all_of(strides, isOneInteger) && background == 0 &&
      !std::signbit(*background))
    return place(flat, part, Index(*known), shape);

  Value isInside = flat.integer(flat.builder.getI1Type(), target.size(), 1);
  auto require = [&](CmpIPredicate predicate, Value lhs, int64_t rhs) {
    isInside =
        flat.apply<arith::AndIOp>(isInside, flat.compare(predicate, lhs, rhs));
  };
  SmallVector<Value> indices;
  for (auto [dim, extent] : llvm::enumerate(getShapeOf(part))) {
    Value index = flat.iota(Strides::digit(shape, dim));
    index = flat.apply<arith::SubIOp>(index, target.spread(offsets[dim]));
    if (!strides.empty() && !isOneInteger(strides[dim])) {
      Value stride = target.spread(strides[dim]);
      require(CmpIPredicate::eq, flat.apply<arith::RemSIOp>(index, stride), 0);
      index = flat.apply<arith::DivSIOp>(index, stride);
    }
    require(CmpIPredicate::sge, index, 0);
    require(CmpIPredicate::slt, index, extent);
    indices.push_back(index);
  }
  // Along an extent of 1, every element that counts has the same index.
  for (auto [index, extent] : llvm::zip_equal(indices, getShapeOf(part)))
    if (extent == 1)
      index = target.spread(flat.builder.getIndexAttr(0));
  return flat.select(isInside, extract(flat, part, indices, target.size()),
                     whole);
}

/// As `insert`, but by a mid.update where that costs less.
static Value update(Target target, Value part, Value whole,
                    ArrayRef<OpFoldResult> offsets,
                    ArrayRef<OpFoldResult> strides = {}) {
  ArrayRef<int64_t> shape = target.type.getShape(), sizes = getShapeOf(part);
  auto isCovered = [&](size_t dim) {
    return sizes[dim] == shape[dim] &&
           (strides.empty() || shape[dim] == 1 || isOneInteger(strides[dim]));
  };
  // Positions count through the dimensions from `begin` to `end`.
  size_t begin = 0, end = shape.size();
  while (begin < end && isCovered(begin))
    ++begin;
  while (begin < end && isCovered(end - 1))
    --end;
  if (begin == end)
    return part;
  ArrayRef<int64_t> listed = sizes.slice(begin, end - begin);
  int64_t count = getNumElements(listed);
  if (!mid::isWorthAnUpdate(count, target.size()) ||
      (getConstantIntValues(offsets) && getConstantIntValues(strides) &&
       !mid::isOfState(whole)))
    return insert(target, part, whole, offsets, strides);

  FlatBuilder flat = target.flat;
  Target list{target.rewriter, flat, target.type.clone(count)};
  Value positions = list.spread(flat.builder.getIndexAttr(0));
  for (size_t dim : llvm::seq(begin, end)) {
    Value index = flat.iota(Strides::digit(listed, dim - begin));
    if (!strides.empty())
      index = flat.apply<arith::MulIOp>(index, list.spread(strides[dim]));
    index = flat.apply<arith::AddIOp>(index, list.spread(offsets[dim]));
    positions = flat.apply<arith::AddIOp>(
        flat.apply<arith::MulIOp>(positions, shape[dim]), index);
  }
  int64_t outer = getNumElements(shape.take_front(begin)),
          inner = getNumElements(shape.drop_front(end));
  bool isDistinct = count > 1 && llvm::all_of(strides, [](OpFoldResult stride) {
                      return getConstantIntValue(stride).value_or(0) != 0;
                    });
  whole = flat.reshape(whole, {outer, target.size() / outer / inner, inner});
  part = flat.reshape(part, {outer, count, inner});
  return mid::UpdateOp::create(
      flat.builder, flat.location, whole, part,
      flat.get(positions, {1, count, 1}, flat.builder.getI32Type()),
      isDistinct);
}

/// The tensor that the body of a tensor.generate or tensor.pad gives.
static Value generate(Target target, Block &body) {
  mid::BodyLifter lifter(target.flat, target.type.getShape());
  for (BlockArgument index : body.getArguments())
    lifter.bindIndex(index, index.getArgNumber());
  liftBody(target.rewriter, target.flat, lifter, body, {});
  return lifter.lookUp(body.back().getOperand(0));
}

static Value convert(tensor::EmptyOp, tensor::EmptyOp::Adaptor, Target target) {
  return target.flat.splat(
      target.rewriter.getZeroAttr(target.type.getElementType()), target.size());
}

static Value convert(tensor::SplatOp, tensor::SplatOp::Adaptor adaptor,
                     Target target) {
  return target.flat.get(Elements(adaptor.getInput()).stretch(target.size()),
                         target.type.getElementType());
}

static Value convert(tensor::FromElementsOp,
                     tensor::FromElementsOp::Adaptor adaptor, Target target) {
  return concatenate(target.flat,
                     llvm::map_to_vector(adaptor.getElements(),
                                         [&](Value element) {
                                           return target.flat.reshape(element,
                                                                      1);
                                         }),
                     0);
}

static Value convert(tensor::ConcatOp op, tensor::ConcatOp::Adaptor adaptor,
                     Target target) {
  return concatenate(target.flat, adaptor.getInputs(), op.getDim());
}

static Value convert(tensor::GenerateOp op, tensor::GenerateOp::Adaptor,
                     Target target) {
  return generate(target, op.getBody().front());
}

static Value convert(tensor::PadOp op, tensor::PadOp::Adaptor adaptor,
                     Target target) {
  return insert(target, adaptor.getSource(), generate(target, *op.getBody()),
                op.getMixedLowPad());
}

static Value convert(tensor::InsertOp op, tensor::InsertOp::Adaptor adaptor,
                     Target target) {
  Value element =
      target.flat.reshape(adaptor.getScalar(), Shape(target.type.getRank(), 1));
  return update(target, element, adaptor.getDest(),
                getAsOpFoldResult(op.getIndices()));
}

static Value convert(tensor::InsertSliceOp op,
                     tensor::InsertSliceOp::Adaptor adaptor, Target target) {
  return update(target,
                target.flat.reshape(adaptor.getSource(), op.getStaticSizes()),
                adaptor.getDest(), op.getMixedOffsets(), op.getMixedStrides());
}

static Value convert(tensor::ExtractOp, tensor::ExtractOp::Adaptor adaptor,
                     Target target) {
  SmallVector<Value> indices =
      llvm::map_to_vector(adaptor.getIndices(), [&](Value index) {
        return target.flat.reshape(index, 1);
      });
  return extract(target.flat, adaptor.getTensor(), indices, 1);
}

static Value convert(tensor::ExtractSliceOp op,
                     tensor::ExtractSliceOp::Adaptor adaptor, Target target) {
  FlatBuilder flat = target.flat;
  // The result may have dropped extents of 1, which changes no position.
  ArrayRef<int64_t> shape = op.getStaticSizes();
  if (op->getNumOperands() == 1) {
    ViewStep step{ViewStep::Kind::Linear, Shape(shape), {}};
    for (auto [dim, offset] : llvm::enumerate(op.getStaticOffsets())) {
      step.indices.push_back({offset, Index(shape.size(), 0)});
      step.indices.back().coefficients[dim] = op.getStaticStride(dim);
    }
    return flat.view(adaptor.getSource(),
                     View(op.getSourceType().getShape()).append(step));
  }
  SmallVector<Value> indices;
  for (auto [offset, stride] :
       llvm::zip_equal(op.getMixedOffsets(), op.getMixedStrides())) {
    Value index = flat.iota(Strides::digit(shape, indices.size()));
    index = flat.apply<arith::MulIOp>(index, target.spread(stride));
    indices.push_back(flat.apply<arith::AddIOp>(index, target.spread(offset)));
  }
  return extract(flat, adaptor.getSource(), indices, target.size());
}

/// Casts and reshapes leave the elements as they are.
template <typename Op>
static Value convert(Op, typename Op::Adaptor adaptor, Target) {
  return adaptor.getOperands().front();
}

namespace {
template <typename Op>
struct ConvertTensorOp : OpConversionPattern<Op> {
  using OpConversionPattern<Op>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Target target{
        rewriter,
        {rewriter, op.getLoc()},
        cast<RankedTensorType>(this->typeConverter->convertType(op.getType()))};
    rewriter.replaceOp(op, target.flat.reshape(convert(op, adaptor, target),
                                               target.type.getShape()));
    return success();
  }
};
} // namespace

template <typename... Ops>
static void add(const TypeConverter &converter, RewritePatternSet &patterns) {
  patterns.add<ConvertTensorOp<Ops>...>(converter, patterns.getContext());
}

void importer::populateTensorPatterns(const TypeConverter &converter,
                                      RewritePatternSet &patterns) {
  using namespace tensor;
  add<CastOp, CollapseShapeOp, ConcatOp, EmptyOp, ExpandShapeOp, ExtractOp,
      ExtractSliceOp, FromElementsOp, GenerateOp, InsertOp, InsertSliceOp,
      PadOp, ReshapeOp, SplatOp>(converter, patterns);
}
