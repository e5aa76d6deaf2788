//===- Causality.cpp - Finds the causal mask in a body of scores ----------===//
//
// Frontends build the mask in many ways, but it always comes from one
// comparison of positions. That one is causal if, whatever else is in the body,
// its failure leaves a score that weighs nothing.
//
//===----------------------------------------------------------------------===//

#include "ScoreBody.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Dialect/Mid/Transforms/Overflow.h"
#include "tile/Target/Layout/FloatFormats.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using arith::CmpIPredicate;

/// Sums and products of such numbers overflow no type that positions have.
static bool isModerate(int64_t number) { return llvm::isInt<22>(number); }

/// `lhs` plus `factor` times `rhs`, which have the same extents.
static Strides addScaled(Strides lhs, int64_t factor, const Strides &rhs) {
  lhs.offset += factor * rhs.offset;
  for (auto [sum, term] : llvm::zip_equal(lhs.strides, rhs.strides))
    sum += factor * term;
  return lhs;
}

namespace {
/// Gives the integers of a body as linear functions of one set of digits, the
/// last of which is the key.
class LinearValues {
public:
  LinearValues(const ScoreBody &body, ArrayRef<int64_t> shape);

  std::optional<Strides> get(Value value) const {
    auto found = values.find(value);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }

private:
  std::optional<Strides> derive(Operation *op) const;

  Strides zero;
  DenseMap<Value, Strides> values;
};
} // namespace

LinearValues::LinearValues(const ScoreBody &body, ArrayRef<int64_t> shape) {
  Boundaries boundaries(getNumElements(shape));
  boundaries.add({shape[2], shape[1] * shape[2]});
  for (const auto &[tensor, positions] : body.sources)
    if (!tensor)
      boundaries.add(positions.getBoundaries());
  zero.extents = boundaries.getShape();
  zero.strides.resize(zero.extents.size());

  for (auto [source, argument] :
       llvm::zip(body.sources, body.block->getArguments().drop_front()))
    if (!source.tensor)
      if (std::optional<Strides> digits = source.positions.over(zero.extents))
        values[argument] = *digits;
  for (Operation &op : body.block->without_terminator()) {
    std::optional<Strides> digits = derive(&op);
    if (digits && op.getResult(0).getType().getIntOrFloatBitWidth() >= 32 &&
        isModerate(digits->getRange().first) &&
        isModerate(digits->getRange().second))
      values[op.getResult(0)] = *digits;
  }
}

std::optional<Strides> LinearValues::derive(Operation *op) const {
  if (APInt number; matchPattern(op, m_ConstantInt(&number)))
    return Strides{number.getSExtValue(), zero.extents, zero.strides};
  SmallVector<Strides, 2> operands;
  for (Value operand : op->getOperands()) {
    if (!values.contains(operand))
      return std::nullopt;
    operands.push_back(values.at(operand));
  }
  if (isa<arith::ExtSIOp, arith::TruncIOp>(op) ||
      (isa<arith::ExtUIOp>(op) && operands[0].getRange().first >= 0))
    return operands[0];
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return addScaled(operands[0], isa<arith::AddIOp>(op) ? 1 : -1, operands[1]);
  if (isa<arith::MulIOp>(op))
    for (int side : {0, 1})
      if (operands[side].strides == zero.strides)
        return addScaled(zero, operands[side].offset, operands[1 - side]);
  return std::nullopt;
}

namespace {
/// A comparison that is `holdsIfSeen` just where the key is at most `lastKeys`.
struct Threshold {
  Strides lastKeys;
  bool holdsIfSeen;
};
} // namespace

static std::optional<Threshold> getThreshold(arith::CmpIOp comparison,
                                             const LinearValues &values,
                                             ArrayRef<int64_t> shape) {
  std::optional<Strides> lhs = values.get(comparison.getLhs()),
                         rhs = values.get(comparison.getRhs());
  CmpIPredicate predicate = comparison.getPredicate();
  if (!lhs || !rhs ||
      !llvm::is_contained({CmpIPredicate::slt, CmpIPredicate::sle,
                           CmpIPredicate::sgt, CmpIPredicate::sge},
                          predicate))
    return std::nullopt;

  // The comparison holds where the margin is not negative.
  if (predicate == CmpIPredicate::slt || predicate == CmpIPredicate::sle)
    std::swap(lhs, rhs);
  Strides margin = addScaled(*lhs, -1, *rhs);
  margin.offset -=
      predicate == CmpIPredicate::slt || predicate == CmpIPredicate::sgt;
  if (margin.extents.empty() || margin.extents.back() != shape[2] ||
      std::abs(margin.strides.back()) != 1)
    return std::nullopt;
  bool holdsIfSeen = margin.strides.back() < 0;
  if (!holdsIfSeen) {
    margin = addScaled(margin, -2, margin);
    --margin.offset;
  }

  Strides lastKeys{margin.offset};
  for (auto [place, extent, stride] :
       llvm::zip(margin.getBoundaries(), llvm::drop_end(margin.extents),
                 margin.strides)) {
    if (place < shape[1] * shape[2])
      lastKeys.append(extent, stride);
    else if (stride != 0)
      return std::nullopt;
  }
  return Threshold{lastKeys.coalesce(), holdsIfSeen};
}

/// A copy of `body` in which `condition` is `truth`, folded.
static ScoreBody assume(const ScoreBody &body, Value condition, bool truth) {
  ScoreBody copy{std::make_unique<Block>(), body.sources};
  OpBuilder builder(condition.getContext());
  builder.setInsertionPointToStart(copy.block.get());
  IRMapping values;
  for (BlockArgument argument : body.block->getArguments())
    values.map(argument,
               copy.block->addArgument(argument.getType(), argument.getLoc()));
  for (Operation &op : *body.block) {
    Operation *clone = builder.clone(op, values);
    SmallVector<Value> folded;
    if (&op == condition.getDefiningOp())
      folded = {arith::ConstantOp::create(builder, op.getLoc(),
                                          builder.getBoolAttr(truth))};
    else if (clone->getNumResults() == 0 ||
             failed(builder.tryFold(clone, folded)))
      continue;
    values.map(op.getResults(), folded);
  }
  copy.prune();
  return copy;
}

static std::optional<double> getNumber(Value value) {
  APFloat number(0.0);
  if (!matchPattern(value, m_ConstantFloat(&number)))
    return std::nullopt;
  return number.convertToDouble();
}

/// The positive constant by which `op` multiplies its first operand.
static std::optional<double> getFactor(Operation *op) {
  if (isa<arith::ExtFOp>(op) ||
      (isa<arith::TruncFOp>(op) && op->getResult(0).getType().isF16()))
    return 1;
  if (!isa<arith::AddFOp, arith::MulFOp, arith::DivFOp>(op))
    return std::nullopt;
  std::optional<double> number = getNumber(op->getOperand(1));
  if (isa<arith::AddFOp>(op))
    return number == 0 ? std::optional(1.0) : std::nullopt;
  if (!(number > 0) || std::isinf(*number))
    return std::nullopt;
  return isa<arith::MulFOp>(op) ? *number : 1 / *number;
}

/// The most that `value` can be, if all that is unknown is taken for 0.
/// That is exact for minus infinity, and near enough for a very low number plus
/// a score.
static double getCeiling(Value value) {
  if (std::optional<double> number = getNumber(value))
    return *number;
  Operation *op = value.getDefiningOp();
  if (!op)
    return 0;
  if (std::optional<double> factor = getFactor(op))
    return *factor * getCeiling(op->getOperand(0));
  if (isa<arith::AddFOp>(op))
    return getCeiling(op->getOperand(0)) + getCeiling(op->getOperand(1));
  if (isa<arith::SelectOp>(op))
    return std::max(getCeiling(op->getOperand(1)),
                    getCeiling(op->getOperand(2)));
  return 0;
}

/// If `body` only multiplies the score by a constant, that constant.
static std::optional<double> getWholeFactor(const ScoreBody &body) {
  double whole = 1;
  Value value = body.getResult();
  while (Operation *op = value.getDefiningOp()) {
    std::optional<double> factor = getFactor(op);
    if (!factor)
      return std::nullopt;
    whole *= *factor;
    value = op->getOperand(0);
  }
  return value == body.block->getArgument(0) ? std::optional(whole)
                                             : std::nullopt;
}

/// Moves a body that only scales F16 scores down into the softmax's scale.
static void takeFactor(ScoreBody &body, double &scale) {
  std::optional<double> factor = getWholeFactor(body);
  Value score = body.block->getArgument(0);
  if (!factor || *factor > 1 || !isUsableScale(scale * *factor) ||
      !score.getType().isF16())
    return;
  scale *= *factor;
  body.block->back().setOperand(0, score);
  body.prune();
}

/// Whether `body` can overflow F16 on a score that fits it.
static bool mayOutgrowHalf(const ScoreBody &body) {
  return getWholeFactor(body).value_or(INFINITY) > 1 &&
         llvm::any_of(llvm::make_pointer_range(*body.block), mayOverflowHalf);
}

std::optional<Strides>
mid::takeCausality(ScoreBody &body, ArrayRef<int64_t> shape, double &scale) {
  // Longer bodies are not masks, and their ceilings would take long to find.
  constexpr size_t kMostOps = 64;
  if (body.block->getOperations().size() > kMostOps)
    return std::nullopt;

  LinearValues values(body, shape);
  for (auto comparison : body.block->getOps<arith::CmpIOp>()) {
    std::optional<Threshold> threshold =
        getThreshold(comparison, values, shape);
    if (!threshold)
      continue;
    ScoreBody seen = assume(body, comparison, threshold->holdsIfSeen);
    ScoreBody hidden = assume(body, comparison, !threshold->holdsIfSeen);
    double unseen = getCeiling(hidden.getResult());
    // A finite number hides a key only beside one that nothing else hides.
    bool hasVisibleKey = threshold->lastKeys.getRange().first >= 0 &&
                         getWholeFactor(seen).has_value();
    if (unseen != -INFINITY &&
        !(hasVisibleKey && unseen <= -kLargestF16 && isUsableScale(scale)))
      continue;
    takeFactor(seen, scale);
    // Streaming scores a late key before it hides it. That must not fail the
    // call where the model's select would have dropped an overflow.
    if (hidden.block->getArgument(0).use_empty() && mayOutgrowHalf(seen))
      continue;
    body = std::move(seen);
    return threshold->lastKeys;
  }
  return std::nullopt;
}
