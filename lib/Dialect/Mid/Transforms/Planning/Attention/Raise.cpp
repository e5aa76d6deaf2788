//===- Raise.cpp - Finds attention among GEMMs and softmaxes --------------===//

#include "Attention.h"
#include "Computations.h"
#include "ScoreBody.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Dialect/Mid/Transforms/GemmNumbers.h"
#include "tile/Dialect/Mid/Transforms/Planning.h"
#include "tile/Support/Error.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Transforms/RegionUtils.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace tile::mid {
#define GEN_PASS_DEF_RAISEATTENTIONPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The shape of a GEMM's operand or result, with a batch of 1 if it has none.
static Shape getBatchedShape(Value matrices) {
  Shape shape(getShapeOf(matrices));
  shape.insert(shape.begin(), 3 - shape.size(), 1);
  return shape;
}

namespace {
/// The ops of one attention.
struct Match {
  GemmOp first, second;
  SoftmaxExpOp softmax;
  SoftmaxDivideOp division;
  /// From the first product to the softmax.
  SetVector<Operation *> between;

  Operation *getLast() {
    return second.getFp8Scale() ? division.getOperation() : second;
  }
};
} // namespace

/// The first GEMM behind `scores` that has as many elements, in rows as long.
static GemmOp findProduct(Value scores) {
  constexpr size_t kMostValues = 64;
  SetVector<Value> values;
  values.insert(scores);
  for (size_t next = 0; next < std::min(values.size(), kMostValues); ++next) {
    Operation *op = values[next].getDefiningOp();
    if (isa_and_present<ViewOp, CastOp, AddOp, MapOp>(op))
      values.insert_range(op->getOperands());
    auto gemm = dyn_cast_if_present<GemmOp>(op);
    if (gemm &&
        gemm.getType().getNumElements() == getNumElements(getShapeOf(scores)) &&
        gemm.getType().getShape().back() == getShapeOf(scores).back())
      return gemm;
  }
  return nullptr;
}

/// Matches a softmax that lies between two products. In FP8 the division comes
/// last.
static std::optional<Match> matchProducts(GemmOp second) {
  Match match{.second = second};
  Value weights = skipReshapes(second.getLhs());
  if (!second.getFp8Scale()) {
    match.division = weights.getDefiningOp<SoftmaxDivideOp>();
    weights = match.division ? match.division.getValues() : Value();
  } else if (second->hasOneUse()) {
    match.division = dyn_cast<SoftmaxDivideOp>(*second->user_begin());
  }
  if (!match.division)
    return std::nullopt;
  match.softmax = weights.getDefiningOp<SoftmaxExpOp>();
  if (!match.softmax || weights != match.softmax.getValues() ||
      skipReshapes(match.division.getStatistics()) !=
          match.softmax.getStatistics() ||
      getShapeOf(weights).back() != getShapeOf(second.getLhs()).back())
    return std::nullopt;
  match.first = findProduct(match.softmax.getInput());
  return match.first ? std::optional(match) : std::nullopt;
}

/// Collects all that the first product reaches before the last op. Returns
/// false if it also reaches some other way out.
static bool collectBetween(Match &match) {
  Operation *last = match.getLast();
  match.between.insert_range(match.first->getUsers());
  for (size_t next = 0; next < match.between.size(); ++next) {
    Operation *op = match.between[next];
    if (op == last)
      continue;
    if (op->getBlock() != last->getBlock() || !op->isBeforeInBlock(last) ||
        op->use_empty() || (isa<GemmOp>(op) && op != match.second))
      return false;
    match.between.insert_range(op->getUsers());
  }
  return !match.between.contains(match.second.getRhs().getDefiningOp());
}

static std::optional<StringRef> findObstacle(Match &match) {
  if (!getElementTypeOrSelf(match.first.getLhs()).isF16() ||
      !getElementTypeOrSelf(match.second.getRhs()).isF16())
    return "a product has F32 operands";
  if (match.first.getBias() || match.second.getBias())
    return "a product has a bias of its own";
  if (match.first.getFp8Scale())
    return "its first product is in FP8";
  if (getBatchedShape(match.first) != getBatchedShape(match.second.getLhs()))
    return "its products group the heads in different ways";
  if (!collectBetween(match))
    return "other ops read its scores or weights";
  return std::nullopt;
}

/// Builds `source` as a mask for scores of the given shape.
static Value createMask(ImplicitLocOpBuilder &builder,
                        const ScoreBody::Source &source,
                        ArrayRef<int64_t> shape) {
  Value tensor = source.tensor;
  if (!tensor) {
    auto type = RankedTensorType::get(source.positions.getRange().second + 1,
                                      builder.getI32Type());
    auto positions = MapOp::create(builder, type, ValueRange());
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(&positions.getRegion());
    Value index = IndexOp::create(builder, 0);
    YieldOp::create(
        builder, arith::TruncIOp::create(builder, builder.getI32Type(), index)
                     .getResult());
    tensor = positions;
  }
  View view(getShapeOf(tensor));
  view.read(source.positions, shape);
  while (auto earlier = tensor.getDefiningOp<ViewOp>()) {
    view = View(earlier.getView().getValue()).append(view).simplify();
    tensor = earlier.getSource();
  }
  Strides digits = view.getDigits(), kept = Strides::rowMajor(shape);
  for (auto [extent, place] : llvm::zip_equal(kept.extents, kept.strides))
    if (digits.ignores(place, place * extent))
      extent = 1;
  return builder.createOrFold<ViewOp>(tensor,
                                      view.read(kept, kept.extents).simplify());
}

/// The add that is all there is between the first product and the softmax, if
/// it has a kernel of its own.
static AddOp getOnlyAdd(Match &match) {
  auto add = skipReshapes(match.softmax.getInput()).getDefiningOp<AddOp>();
  return add && skipReshapes(add.getLhs()) == match.first &&
                 (add.getMasking() || add.getHiding()) &&
                 !match.between.contains(add.getRhs().getDefiningOp())
             ? add
             : nullptr;
}

/// Whether `mask`, or such a value in the body of a map, is 0 or minus
/// infinity.
static bool isBinary(Value mask) {
  APFloat number(0.0);
  if (matchPattern(mask, m_ConstantFloat(&number)))
    return number.isZero() || number.isNegInfinity();
  Operation *op = mask.getDefiningOp();
  if (auto map = dyn_cast_if_present<MapOp>(op))
    return isBinary(map.getBody()->getTerminator()->getOperand(0));
  if (auto choice = dyn_cast_if_present<arith::SelectOp>(op))
    return matchPattern(choice.getTrueValue(), m_Constant()) &&
           isBinary(choice.getTrueValue()) && isBinary(choice.getFalseValue());
  return isa_and_present<ViewOp, arith::TruncFOp>(op) &&
         isBinary(op->getOperand(0));
}

namespace {
struct Steps {
  ScoreBody body;
  double scale;
  std::optional<Strides> lastKeys;
};
} // namespace

/// Masks stay tensors of their own, unless one of them proves causal.
static llvm::Expected<Steps> getSteps(Match &match) {
  constexpr size_t kMostMasks = kMaxMapOperands - 2;
  auto getBody = [&](bool inlinesMasks) {
    return ScoreBody::get(match.softmax.getInput(), match.first, match.between,
                          inlinesMasks);
  };
  const double scale = match.softmax.getScale().convertToFloat();
  if (std::optional<ScoreBody> body =
          llvm::expectedToOptional(getBody(/*inlinesMasks=*/true))) {
    Steps steps{std::move(*body), scale};
    steps.lastKeys =
        takeCausality(steps.body, getBatchedShape(match.first), steps.scale);
    if (steps.lastKeys && steps.body.sources.size() <= kMostMasks)
      return steps;
  }
  llvm::Expected<ScoreBody> body = getBody(/*inlinesMasks=*/false);
  if (!body)
    return body.takeError();
  if (body->sources.size() > kMostMasks)
    return makeError("it has {0} masks, and the op takes {1}",
                     body->sources.size(), kMostMasks);
  return Steps{std::move(*body), scale};
}

static void replace(Match &match, Steps steps, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder builder(match.softmax.getLoc(), rewriter);
  builder.setInsertionPoint(match.getLast());
  auto reshape = [&](Value value, ArrayRef<int64_t> shape) {
    return builder.createOrFold<ViewOp>(value,
                                        View(getShapeOf(value)).reshape(shape));
  };
  SmallVector<Value> operands;
  for (Value matrices :
       {match.first.getLhs(), match.first.getRhs(), match.second.getRhs()})
    operands.push_back(reshape(matrices, getBatchedShape(matrices)));
  for (const ScoreBody::Source &source : steps.body.sources)
    operands.push_back(
        createMask(builder, source, getBatchedShape(match.first)));

  AddOp add = steps.lastKeys ? nullptr : getOnlyAdd(match);
  auto attention = AttentionOp::create(
      builder, match.second.getType().clone(getBatchedShape(match.second)),
      operands[0], operands[1], operands[2], ValueRange(operands).drop_front(3),
      APFloat(float(steps.scale)), match.second.getFp8ScaleAttr(),
      add && add.getHiding(), DenseI64ArrayAttr(), StridedLayoutAttr(),
      add && operands.size() == 4 && isBinary(add.getRhs()),
      match.softmax.getGuarded());
  if (steps.lastKeys)
    attention.setCausality(*steps.lastKeys);
  Value score = steps.body.getResult();
  if (!add &&
      !(score == steps.body.block->getArgument(0) && score.getType().isF16())) {
    attention.getScoring().push_back(steps.body.block.release());
    attention->setAttr(kExponentAttrName, builder.getUnitAttr());
  }
  auto getNumber = [](GemmOp gemm) {
    return gemm->getAttrOfType<DenseI64ArrayAttr>(kGemmNumbersAttrName)[0];
  };
  attention->setAttr(kGemmNumbersAttrName,
                     builder.getDenseI64ArrayAttr(
                         {getNumber(match.first), getNumber(match.second)}));
  rewriter.replaceAllOpUsesWith(match.getLast(),
                                reshape(attention, getShapeOf(match.second)));
}

static LogicalResult raiseAttention(GemmOp second, PatternRewriter &rewriter) {
  std::optional<Match> match = matchProducts(second);
  if (!match)
    return rewriter.notifyMatchFailure(second, "it mixes by no softmax");
  auto miss = [&](StringRef reason) {
    remark::missed(match->softmax.getLoc(),
                   remark::RemarkOpts::name("attention").category("mid-raise"))
        << remark::reason("{0}", reason);
    return rewriter.notifyMatchFailure(second, reason);
  };
  if (std::optional<StringRef> obstacle = findObstacle(*match))
    return miss(*obstacle);
  llvm::Expected<Steps> steps = getSteps(*match);
  if (!steps)
    return miss(toString(steps.takeError()));
  replace(*match, std::move(*steps), rewriter);
  return success();
}

namespace {
struct RaiseAttentionPass
    : mid::impl::RaiseAttentionPassBase<RaiseAttentionPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    bool hasSoftmax =
        function.walk([](SoftmaxExpOp) { return WalkResult::interrupt(); })
            .wasInterrupted();
    if (!isEntry(function) || !hasSoftmax)
      return;
    // Other GEMMs may lie between the two products, which now come together.
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, function.getBody());
    numberProducts(function);

    RewritePatternSet patterns(&getContext());
    patterns.add(raiseAttention);
    walkAndApplyPatterns(function, std::move(patterns));
    (void)runRegionDCE(rewriter, function.getBody());
  }
};
} // namespace
