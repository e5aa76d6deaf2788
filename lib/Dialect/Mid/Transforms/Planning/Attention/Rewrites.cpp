//===- Rewrites.cpp - Prepares mid.attention for either plan --------------===//

#include "Attention.h"
#include "Computations.h"

#include "tile/Dialect/Mid/Transforms/GemmNumbers.h"
#include "tile/Dialect/Mid/Transforms/Overflow.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

#include <cfloat>
#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static Value createView(ImplicitLocOpBuilder &builder, Value source,
                        View view) {
  return builder.createOrFold<ViewOp>(source, view.simplify());
}

static Value reshape(ImplicitLocOpBuilder &builder, Value source,
                     ArrayRef<int64_t> shape) {
  return createView(builder, source, View(getShapeOf(source)).reshape(shape));
}

//===----------------------------------------------------------------------===//
// Separate products
//===----------------------------------------------------------------------===//

namespace {
class Expander {
public:
  Expander(RewriterBase &rewriter, AttentionOp op)
      : op(op), builder(op.getLoc(), rewriter), half(builder.getF16Type()),
        shape{getShapeOf(op)[0], getShapeOf(op)[1],
              getShapeOf(op.getKeys())[2]} {
    builder.setInsertionPoint(op);
  }

  Value expand();
  Value expandToMix();

private:
  using Body = llvm::function_ref<Value(ValueRange)>;

  /// Gives `made` the place of one of the op's products among the grids.
  Value standFor(int product, Operation *made);
  Value multiply(int product, Value lhs, Value rhs, Type sums);
  Value createCausalMask(const Strides &lastKeys);
  Value add(Value scores, Value mask, bool isHiding);
  Value rescore(Value scores, Value causalMask);
  Value measureFromTop(SmallVector<Value> inputs, Body score);
  /// `score` where the F16 `mask` is zero, and elsewhere `hidden`.
  Value hideUnlessZero(Value score, Value mask, double hidden = -INFINITY);
  /// The arguments are a score and an element of each mask.
  Value rescoreInF32(ValueRange arguments);

  Value number(Type type, double value) {
    return arith::ConstantOp::create(builder,
                                     builder.getFloatAttr(type, value));
  }
  /// Fills the region of a map or a reduce.
  Value finish(Operation *holder, TypeRange accumulators, Body body);
  Value map(ValueRange inputs, ArrayRef<int64_t> extents, Body body) {
    return finish(
        MapOp::create(builder, RankedTensorType::get(extents, half), inputs),
        {}, body);
  }

  AttentionOp op;
  ImplicitLocOpBuilder builder;
  Type half;
  /// Of the scores.
  Shape shape;
};
} // namespace

Value Expander::finish(Operation *holder, TypeRange accumulators, Body body) {
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&holder->getRegion(0));
  for (Value input : holder->getOperands())
    block->addArgument(getElementTypeOrSelf(input), builder.getLoc());
  for (Type type : accumulators)
    block->addArgument(type, builder.getLoc());
  YieldOp::create(builder, body(block->getArguments()));
  return holder->getResult(0);
}

Value Expander::standFor(int product, Operation *made) {
  if (auto numbers = op->getAttrOfType<DenseI64ArrayAttr>(kGemmNumbersAttrName);
      numbers && numbers.size() == 2)
    made->setAttr(kGemmNumbersAttrName,
                  builder.getDenseI64ArrayAttr(numbers[product]));
  return made->getResult(0);
}

/// A single matrix is planned without a batch.
Value Expander::multiply(int product, Value lhs, Value rhs, Type sums) {
  auto getMatrices = [&](ArrayRef<int64_t> batched) {
    return batched.drop_front(shape[0] == 1);
  };
  Shape result = {shape[0], shape[1], getShapeOf(rhs).back()};
  lhs = reshape(builder, lhs, getMatrices(getShapeOf(lhs)));
  rhs = reshape(builder, rhs, getMatrices(getShapeOf(rhs)));
  auto gemm = GemmOp::create(
      builder, RankedTensorType::get(getMatrices(result), sums), lhs, rhs,
      product == 0 ? IntegerAttr() : op.getFp8ScaleAttr());
  return standFor(product, gemm);
}

/// Zero for the keys that a row sees, and minus infinity for the others.
Value Expander::createCausalMask(const Strides &lastKeys) {
  OpBuilder::InsertionGuard guard(builder);
  if (auto repeat = op->getParentOfType<RepeatOp>())
    builder.setInsertionPoint(repeat);
  Shape extents = lastKeys.extents;
  for (auto [extent, stride] : llvm::zip(extents, lastKeys.strides))
    extent = stride == 0 ? 1 : extent;
  extents.push_back(shape[2]);
  Value mask = map({}, extents, [&](ValueRange) -> Value {
    auto integer = [&](int64_t value) -> Value {
      return arith::ConstantOp::create(builder,
                                       builder.getI32IntegerAttr(value));
    };
    auto index = [&](size_t dim) -> Value {
      return arith::TruncIOp::create(builder, builder.getI32Type(),
                                     IndexOp::create(builder, dim));
    };
    Value last = integer(lastKeys.offset);
    for (auto [dim, stride] : llvm::enumerate(lastKeys.strides)) {
      Value digit = index(dim);
      last = builder.createOrFold<arith::AddIOp>(
          builder.createOrFold<arith::MulIOp>(digit, integer(stride)), last);
    }
    Value isSeen = arith::CmpIOp::create(builder, arith::CmpIPredicate::sle,
                                         index(extents.size() - 1), last);
    Value zero = number(half, 0);
    return arith::SelectOp::create(builder, isSeen, zero,
                                   number(half, -INFINITY));
  });

  Strides access = Strides::rowMajor(extents);
  for (auto [dim, extent] : llvm::enumerate(lastKeys.extents))
    if (std::exchange(access.extents[dim], extent) == 1)
      access.strides[dim] = 0;
  return createView(builder, mask,
                    View(extents).read(access, {1, shape[1], shape[2]}));
}

Value Expander::add(Value scores, Value mask, bool isHiding) {
  ArrayRef<int64_t> extents = getShapeOf(mask);
  if (!extents.equals({1, 1, shape[2]})) {
    Strides access = Strides::rowMajor(extents);
    for (auto [extent, stride] : llvm::zip(extents, access.strides))
      stride = extent == 1 ? 0 : stride;
    access.extents = shape;
    mask = createView(builder, mask, View(extents).read(access, shape));
  }
  auto sum = AddOp::create(builder, scores.getType(), scores, mask);
  isHiding ? sum.setHiding(true) : sum.setMasking(true);
  sum->setAttr(kExponentAttrName, builder.getUnitAttr());
  return sum;
}

/// F32 scores reach the softmax as their distances from the top of their row.
Value Expander::measureFromTop(SmallVector<Value> inputs, Body score) {
  Type single = builder.getF32Type();
  auto reduce = ReduceOp::create(
      builder, RankedTensorType::get({shape[0], shape[1], 1}, single), inputs,
      shape.back(), builder.getF32ArrayAttr(-FLT_MAX));
  inputs.push_back(finish(reduce, single, [&](ValueRange elements) -> Value {
    return arith::MaximumFOp::create(builder, elements.back(),
                                     score(elements.drop_back()));
  }));
  return map(inputs, shape, [&](ValueRange elements) -> Value {
    Value distance = arith::SubFOp::create(builder, score(elements.drop_back()),
                                           elements.back());
    Value isFar = arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT,
                                        distance, number(single, -kLargestF16));
    return arith::TruncFOp::create(
        builder, half,
        arith::SelectOp::create(builder, isFar, number(single, -INFINITY),
                                distance));
  });
}

Value Expander::hideUnlessZero(Value score, Value mask, double hidden) {
  Value isSeen = arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, mask,
                                       number(half, 0));
  return arith::SelectOp::create(builder, isSeen, score,
                                 number(score.getType(), hidden));
}

Value Expander::rescore(Value scores, Value causalMask) {
  Block &body = op.getScoring().front();
  SmallVector<Value> inputs = {scores};
  llvm::append_range(inputs, op.getMasks());
  if (causalMask)
    inputs.push_back(causalMask);
  auto score = [&](ValueRange elements) -> Value {
    IRMapping values;
    values.map(body.getArguments(), elements);
    for (Operation &inner : body.without_terminator())
      builder.clone(inner, values);
    Value result = values.lookup(body.back().getOperand(0));
    return causalMask ? hideUnlessZero(result, elements.back()) : result;
  };
  Value result = body.back().getOperand(0).getType() == half
                     ? map(inputs, shape, score)
                     : measureFromTop(inputs, score);
  result.getDefiningOp()->setAttr(kExponentAttrName, builder.getUnitAttr());
  return result;
}

Value Expander::expand() {
  bool hasBody = !op.getScoring().empty();
  Value scores =
      multiply(0, op.getQueries(), op.getKeys(),
               hasBody ? op.getScoring().getArgument(0).getType() : half);
  std::optional<Strides> lastKeys = op.getCausality();
  Value causalMask = lastKeys ? createCausalMask(*lastKeys) : Value();
  bool isFinite = !hasBody && !causalMask && op.getMasks().empty();
  if (!isFinite)
    scores = reshape(builder, scores, shape);
  if (hasBody) {
    scores = rescore(scores, causalMask);
  } else {
    for (Value mask : op.getMasks())
      scores = add(scores, mask, op.getHiding());
    if (causalMask && !op.getMasks().empty())
      scores = map({scores, causalMask}, shape, [&](ValueRange x) -> Value {
        return arith::AddFOp::create(builder, x[0], x[1]);
      });
    else if (causalMask)
      scores = add(scores, causalMask, /*isHiding=*/false);
  }

  Shape rows(getShapeOf(scores));
  rows.back() = 2;
  auto softmax = SoftmaxExpOp::create(
      builder, scores.getType(),
      RankedTensorType::get(rows, builder.getF32Type()), scores, op.getScale(),
      IntegerAttr(), isFinite, op.getGuarded());
  auto divide = [&](Value values) -> Value {
    rows.assign(getShapeOf(values));
    rows.back() = 2;
    return SoftmaxDivideOp::create(
        builder, values.getType(), values,
        reshape(builder, softmax.getStatistics(), rows));
  };
  Value weights = softmax.getValues();
  if (!op.getFp8Scale())
    weights = divide(weights);
  Value mixed = multiply(1, reshape(builder, weights, shape), op.getValues(),
                         op.getType().getElementType());
  return reshape(builder, op.getFp8Scale() ? divide(mixed) : mixed,
                 op.getType().getShape());
}

void mid::expandAttention(RewriterBase &rewriter, AttentionOp op) {
  rewriter.replaceOp(op, Expander(rewriter, op).expand());
}

//===----------------------------------------------------------------------===//
// Few queries
//===----------------------------------------------------------------------===//

bool mid::canMix(AttentionOp op) {
  // Beyond this the AMP is faster, whatever the other sizes.
  constexpr int64_t kMostQueries = 8;
  auto staysWide = [](Block &body) {
    Value score = body.getArgument(0), result = body.back().getOperand(0);
    auto rounding = result.getDefiningOp<arith::TruncFOp>();
    auto widens = [](Operation *user) {
      return isa<arith::ExtFOp>(user) && user->getResultTypes()[0].isF32();
    };
    return (score.getType().isF32() ||
            llvm::all_of(score.getUsers(), widens)) &&
           (rounding ? rounding.getIn() : result).getType().isF32() &&
           llvm::none_of(body, [&](Operation &step) {
             return &step != rounding && mayOverflowHalf(&step);
           });
  };
  return op.getType().getDimSize(1) <= kMostQueries && !op.getFp8Scale() &&
         llvm::all_of(op.getScoring(), staysWide);
}

Value Expander::rescoreInF32(ValueRange arguments) {
  Value score = arguments.front();
  if (op.getScoring().empty()) {
    Value mask = arith::ExtFOp::create(builder, score.getType(), arguments[1]);
    Value hides =
        arith::CmpFOp::create(builder, arith::CmpFPredicate::OLE, mask,
                              number(score.getType(), -kLargestF16));
    return arith::SelectOp::create(builder, hides, mask,
                                   arith::AddFOp::create(builder, score, mask));
  }
  Block &body = op.getScoring().front();
  Value result = body.back().getOperand(0);
  auto rounding = result.getDefiningOp<arith::TruncFOp>();
  IRMapping values;
  values.map(body.getArguments(), arguments);
  for (Operation &step : body.without_terminator()) {
    if (isa<arith::ExtFOp>(step) && step.getOperand(0) == body.getArgument(0))
      values.map(step.getResult(0), score);
    else if (&step != rounding || !rounding->hasOneUse())
      builder.clone(step, values);
  }
  return values.lookup(rounding ? rounding.getIn() : result);
}

Value Expander::expandToMix() {
  using arith::CmpFPredicate;
  Type single = builder.getF32Type();
  auto type = RankedTensorType::get(shape, single);
  SmallVector<Value> inputs = {
      standFor(0, GemmOp::create(builder, type, op.getQueries(), op.getKeys(),
                                 IntegerAttr()))};
  llvm::append_range(inputs, op.getMasks());
  std::optional<Strides> lastKeys = op.getCausality();
  if (lastKeys)
    inputs.push_back(createCausalMask(*lastKeys));

  auto score = [&](ValueRange elements) -> Value {
    auto scale = [&](Value plain) {
      return builder.createOrFold<arith::MulFOp>(
          plain, number(single, op.getScale().convertToDouble()));
    };
    if (op.getScoring().empty() && (op.getBinary() || op.getMasks().empty())) {
      Value scaled = scale(elements.front());
      for (Value mask : elements.drop_front())
        scaled = hideUnlessZero(scaled, mask, -FLT_MAX);
      return scaled;
    }
    Value result = rescoreInF32(elements);
    if (lastKeys)
      result = hideUnlessZero(result, elements.back());
    Value scaled = scale(result);
    // Minus infinity becomes the lowest F32, and all else stays well above it.
    auto raise = [&](CmpFPredicate predicate, Value tested, double bound,
                     double raised, Value otherwise) -> Value {
      Value isLow = arith::CmpFOp::create(builder, predicate, tested,
                                          number(single, bound));
      return arith::SelectOp::create(builder, isLow, number(single, raised),
                                     otherwise);
    };
    Value shown =
        raise(CmpFPredicate::OLT, scaled, -FLT_MAX / 4, -FLT_MAX / 4, scaled);
    return raise(CmpFPredicate::OEQ, result, -INFINITY, -FLT_MAX, shown);
  };
  Value scores = finish(MapOp::create(builder, type, inputs), {}, score);
  return standFor(1, MixOp::create(builder, op.getType(), scores,
                                   op.getValues(), op.getGuarded()));
}

void mid::expandToMix(RewriterBase &rewriter, AttentionOp op) {
  rewriter.replaceOp(op, Expander(rewriter, op).expandToMix());
}

//===----------------------------------------------------------------------===//
// Interleaved queries
//===----------------------------------------------------------------------===//

void mid::interleaveQueries(RewriterBase &rewriter, AttentionOp op,
                            int numTiles) {
  std::optional<Strides> lastKeys = op.getCausality();
  if (!lastKeys || lastKeys->extents.empty() || lastKeys->strides.back() != 1)
    return;
  ArrayRef<int64_t> shape = op.getType().getShape();
  int64_t length = lastKeys->extents.back(), groups = shape[1] / length;
  int64_t panels = llvm::divideCeil(length, kPanelColumns);
  int64_t strips = std::min<int64_t>(
      {planner::kMostStrips, panels / 2,
       llvm::divideCeilSigned(shape[0] * groups * panels, numTiles)});
  if (strips < 2)
    return;

  // Each sequence is cut into strips, and gives one panel of each in turn.
  int64_t turns = llvm::divideCeil(panels, strips);
  int64_t padded = strips * turns * kPanelColumns;
  // The body would take the padding for queries, and could overflow on them.
  if (padded != length && mayOverflow(op))
    return;
  Index swap = {0, 1, 3, 2, 4, 5};
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  builder.setInsertionPoint(op);
  auto interleave = [&](OpOperand &operand) {
    ArrayRef<int64_t> from = getShapeOf(operand.get());
    if (from[1] == 1)
      return;
    View view(from);
    view.reshape({from[0], groups, length, from[2]})
        .slice({0, 0, 0, 0}, {from[0], groups, padded, from[2]})
        .reshape({from[0], groups, strips, turns, kPanelColumns, from[2]})
        .transpose(swap)
        .reshape({from[0], groups * padded, from[2]});
    operand.set(createView(builder, operand.get(), view));
  };
  View restore({shape[0], groups * padded, shape[2]});
  restore.reshape({shape[0], groups, turns, strips, kPanelColumns, shape[2]})
      .transpose(swap)
      .reshape({shape[0], groups, padded, shape[2]})
      .slice({0, 0, 0, 0}, {shape[0], groups, length, shape[2]})
      .reshape(shape);

  lastKeys->extents.pop_back();
  lastKeys->strides.pop_back();
  lastKeys->append(turns, kPanelColumns);
  lastKeys->append(strips, turns * kPanelColumns);
  lastKeys->append(kPanelColumns, 1);
  rewriter.modifyOpInPlace(op, [&] {
    interleave(op.getQueriesMutable());
    llvm::for_each(op.getMasksMutable(), interleave);
    op.setCausality(*lastKeys);
    op.getResult().setType(op.getType().clone(restore.getSourceShape()));
  });
  builder.setInsertionPointAfter(op);
  auto restored = ViewOp::create(builder, op, restore.simplify());
  rewriter.replaceAllUsesExcept(op, restored, restored);
}
