//===- ScoreBody.cpp - What happens to a score, as one body ---------------===//

#include "ScoreBody.h"

#include "tile/Dialect/Mid/IR/Elements.h"
#include "tile/Support/Error.h"
#include "tile/Target/Layout/Digits.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The positions that a map of the given shape reads of `operand`.
static Strides getPositionsRead(Value operand, ArrayRef<int64_t> shape) {
  return getBroadcast(getShapeOf(operand), shape).coalesce();
}

/// Whether `value` comes from a map that asks for positions, or is a map of
/// such a value.
static bool isMadeOfPositions(Value value, int depth = 3) {
  auto map = skipViews(value).getDefiningOp<MapOp>();
  return map && depth > 0 &&
         (!map.getOps<IndexOp>().empty() ||
          llvm::any_of(map.getInputs(), [&](Value input) {
            return isMadeOfPositions(input, depth - 1);
          }));
}

/// The operand of `value` if that is an `Op`.
template <typename Op>
static Value getOperandOf(Value value, unsigned number) {
  auto op = value ? value.getDefiningOp<Op>() : Op();
  return op ? op->getOperand(number) : Value();
}

/// mid-narrow brings F32 scores into F16 as their distances from the top of
/// their row, and hides what is too far. If `map` ends so, returns those
/// scores.
static Value getWideScores(MapOp map, int64_t keys) {
  Value hidden = getOperandOf<arith::TruncFOp>(
      map.getBody()->getTerminator()->getOperand(0), 0);
  Value distance = getOperandOf<arith::SelectOp>(hidden, 2);
  auto top = dyn_cast_if_present<BlockArgument>(
      getOperandOf<arith::SubFOp>(distance, 1));
  if (!top || !top.getType().isF32())
    return {};
  auto select = hidden.getDefiningOp<arith::SelectOp>();
  auto isFar = select.getCondition().getDefiningOp<arith::CmpFOp>();
  APFloat limit(0.0F);
  if (!isFar || isFar.getPredicate() != arith::CmpFPredicate::OLT ||
      isFar.getLhs() != distance ||
      !matchPattern(isFar.getRhs(), m_ConstantFloat(&limit)) ||
      limit.convertToFloat() != -kLargestF16 ||
      !matchPattern(select.getTrueValue(), m_NegInfFloat()))
    return {};

  // A softmax ignores whatever is subtracted from a whole row.
  Elements tops = Elements::broadcast(map.getInputs()[top.getArgNumber()],
                                      map.getType().getShape());
  return tops.getRoot().getDefiningOp<ReduceOp>() && tops.isUniform(1, keys)
             ? getOperandOf<arith::SubFOp>(distance, 0)
             : Value();
}

namespace {
class Inliner {
public:
  Inliner(GemmOp product, const SetVector<Operation *> &between,
          bool inlinesMasks)
      : product(product), between(between), inlinesMasks(inlinesMasks),
        builder(product.getLoc(), product.getContext()) {}

  llvm::Expected<ScoreBody> run(Value scores) &&;

private:
  /// The scalar for the elements of `tensor` at `positions`, or null if there
  /// is an obstacle.
  Value read(Value tensor, const Strides &positions);
  Value compute(Value tensor, const Strides &positions);
  Value readThrough(Value tensor, const Strides &access,
                    const Strides &positions);
  Value inlineAdd(AddOp add, const Strides &positions);
  /// Copies what `result`, a value of the body of `map`, depends on.
  Value inlineMap(MapOp map, Value result, const Strides &positions);
  Value addSource(const ScoreBody::Source &source);
  Value fail(const Twine &reason) {
    obstacle = reason.str();
    return {};
  }

  GemmOp product;
  const SetVector<Operation *> &between;
  bool inlinesMasks;
  ImplicitLocOpBuilder builder;
  ScoreBody body;
  std::vector<std::pair<ScoreBody::Source, Value>> known;
  std::string obstacle;
};
} // namespace

static constexpr StringLiteral kRearranged =
    "its scores or masks are rearranged between its products";

Value Inliner::addSource(const ScoreBody::Source &source) {
  auto *found = llvm::find(body.sources, source);
  if (found != body.sources.end())
    return body.block->getArgument(1 + (found - body.sources.begin()));
  body.sources.push_back(source);
  return body.block->addArgument(source.tensor
                                     ? getElementTypeOrSelf(source.tensor)
                                     : builder.getI32Type(),
                                 builder.getLoc());
}

Value Inliner::readThrough(Value tensor, const Strides &access,
                           const Strides &positions) {
  std::optional<Strides> both = access.after(positions);
  return both ? read(tensor, both->coalesce()) : fail(kRearranged);
}

Value Inliner::inlineAdd(AddOp add, const Strides &positions) {
  Value lhs = read(add.getLhs(), positions);
  Value rhs = readThrough(
      add.getRhs(), getPositionsRead(add.getRhs(), add.getType().getShape()),
      positions);
  if (!lhs || !rhs)
    return {};
  Value sum = arith::AddFOp::create(builder, lhs, rhs);
  if (!add.getMasking() && !add.getHiding())
    return sum;
  Value lowest =
      arith::ConstantOp::create(builder, builder.getF16FloatAttr(-kLargestF16));
  Value hides =
      arith::CmpFOp::create(builder, arith::CmpFPredicate::OLE, rhs, lowest);
  return arith::SelectOp::create(builder, hides, rhs, sum);
}

Value Inliner::inlineMap(MapOp map, Value result, const Strides &positions) {
  DenseSet<Value> needed = {result};
  for (Operation &op : llvm::reverse(map.getBody()->without_terminator()))
    if (needed.contains(op.getResult(0)))
      needed.insert_range(op.getOperands());

  ArrayRef<int64_t> shape = map.getType().getShape();
  IRMapping scalars;
  for (auto [input, element] :
       llvm::zip(map.getInputs(), map.getBody()->getArguments())) {
    if (!needed.contains(element))
      continue;
    Value scalar =
        readThrough(input, getPositionsRead(input, shape), positions);
    if (!scalar)
      return {};
    scalars.map(element, scalar);
  }
  for (Operation &op : map.getBody()->without_terminator()) {
    if (!needed.contains(op.getResult(0)))
      continue;
    auto index = dyn_cast<IndexOp>(op);
    if (!index) {
      builder.clone(op, scalars);
      continue;
    }
    std::optional<Strides> values =
        Strides::digit(shape, index.getDim()).after(positions);
    if (!values || !llvm::isInt<32>(shape[index.getDim()]))
      return fail(kRearranged);
    scalars.map(index.getResult(),
                arith::ExtUIOp::create(builder, index.getType(),
                                       addSource({{}, values->coalesce()}))
                    .getResult());
  }
  return scalars.lookup(result);
}

Value Inliner::compute(Value tensor, const Strides &positions) {
  Operation *op = tensor.getDefiningOp();
  if (op == product)
    return positions == Strides::rowMajor(positions.size()).coalesce() &&
                   positions.size() == product.getType().getNumElements()
               ? body.block->getArgument(0)
               : fail(kRearranged);

  bool isScore = between.contains(op);
  if (!isScore && !(inlinesMasks && isMadeOfPositions(tensor)))
    return addSource({tensor, positions});
  if (auto view = dyn_cast<ViewOp>(op)) {
    std::optional<Strides> access = view.getView().getValue().getStrides();
    return access ? readThrough(view.getSource(), *access, positions)
                  : fail(kRearranged);
  }
  if (auto map = dyn_cast<MapOp>(op))
    return inlineMap(map, map.getBody()->getTerminator()->getOperand(0),
                     positions);
  if (auto add = dyn_cast<AddOp>(op))
    return inlineAdd(add, positions);
  Type type = getElementTypeOrSelf(tensor);
  if (!isa<CastOp>(op) ||
      type.getIntOrFloatBitWidth() ==
          getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth())
    return fail("its scores go through " + op->getName().getStringRef());
  Value source = read(op->getOperand(0), positions);
  return source ? convertScalarToDtype(builder, op->getLoc(), source, type,
                                       /*isUnsignedCast=*/false)
                : Value();
}

Value Inliner::read(Value tensor, const Strides &positions) {
  ScoreBody::Source key{tensor, positions};
  for (const auto &[source, scalar] : known)
    if (source == key)
      return scalar;
  Value scalar = compute(tensor, positions);
  known.emplace_back(key, scalar);
  return scalar;
}

llvm::Expected<ScoreBody> Inliner::run(Value scores) && {
  body.block = std::make_unique<Block>();
  body.block->addArgument(product.getType().getElementType(), builder.getLoc());
  builder.setInsertionPointToStart(body.block.get());

  Strides all = Strides::rowMajor(getShapeOf(scores)).coalesce();
  auto last = Elements(scores).getDefiningOp<MapOp>();
  Value wide = last ? getWideScores(last, getShapeOf(scores).back()) : Value();
  Value result = wide ? inlineMap(last, wide, all) : read(scores, all);
  if (!result)
    return makeError("{0}", obstacle);
  YieldOp::create(builder, result);
  return std::move(body);
}

llvm::Expected<ScoreBody> ScoreBody::get(Value scores, GemmOp product,
                                         const SetVector<Operation *> &between,
                                         bool inlinesMasks) {
  return Inliner(product, between, inlinesMasks).run(scores);
}

void ScoreBody::prune() {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
    if (op.use_empty() && !isa<YieldOp>(op))
      op.erase();
  for (size_t number = sources.size(); number > 0; --number) {
    if (!block->getArgument(number).use_empty())
      continue;
    block->eraseArgument(number);
    sources.erase(&sources[number - 1]);
  }
}
