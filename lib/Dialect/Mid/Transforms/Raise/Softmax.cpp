//===- Softmax.cpp - Knows a softmax by its factors -----------------------===//

#include "Patterns.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Dialect/Mid/Transforms/Product.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

constexpr StringLiteral kIdiom = "softmax";

/// Looks through the ops that negate `flags`. Returns whether they are odd in
/// number.
static bool stripNegations(Elements &flags) {
  Term term = flags.decompose();
  auto comparison = dyn_cast_if_present<arith::CmpIOp>(term.op);
  bool isEquality =
      comparison && comparison.getPredicate() == arith::CmpIPredicate::eq;
  if (!isEquality && !term.is<arith::XOrIOp>())
    return false;
  auto other = dyn_cast_if_present<BoolAttr>(term.operands[1].getNumber());
  if (!other || other.getValue() == isEquality)
    return false;
  flags = term.operands[0];
  return !stripNegations(flags);
}

/// Whether `flags` say, in each place of a row, that all of `x` there is -inf,
/// or that none of it is anything else.
static bool isRowHidden(Elements flags, const Elements &x, int64_t width) {
  bool isAny = stripNegations(flags);
  std::optional<PlainReduction> row = getRowReduction(
      flags, isAny ? arith::AtomicRMWKind::ori : arith::AtomicRMWKind::andi);
  if (!row || row->width != width ||
      cast<IntegerAttr>(row->initial).getValue().isZero() != isAny)
    return false;
  arith::CmpFPredicate wanted = stripNegations(row->operand) == isAny
                                    ? arith::CmpFPredicate::OEQ
                                    : arith::CmpFPredicate::UNE;
  Term test = row->operand.decompose();
  return test.is<arith::CmpFOp>() &&
         cast<arith::CmpFOp>(test.op).getPredicate() == wanted &&
         test.operands[1].isNumber(-INFINITY) &&
         isSameButForRounding(test.operands[0], x);
}

namespace {
/// Matches `exp(x) / sum(exp(x))`, and PyTorch's guard that gives zeros for a
/// row of -inf. Subtracting one number from a whole row of `x` changes nothing,
/// so it does not matter whether that is the maximum.
struct RaiseSoftmax : IdiomPattern {
  using IdiomPattern::IdiomPattern;

  Value raise(Operation *last, FlatBuilder &flat) const override {
    Elements weights = last->getResult(0);
    Term guard = weights.decompose();
    bool guarded = guard.is<arith::SelectOp>() && guard.operands[1].isNumber(0);
    Product product(guarded ? guard.operands[2] : weights);
    if (product.coefficient != 1 || product.factors.size() != 2)
      return {};
    auto [power, total] = std::minmax(
        product.factors[0], product.factors[1],
        [](const Factor &a, const Factor &b) { return a.power > b.power; });
    Term exponential = power.base.decompose();
    std::optional<PlainReduction> sum = getReduction(total.base);
    if (power.power != 1 || total.power != -1 || !sum ||
        !exponential.is<math::ExpOp, math::Exp2Op>() ||
        sum->operand.decompose().op != exponential.op)
      return {};

    Value key = exponential.op->getResult(0);
    auto miss = [&](const Twine &reason) {
      misses.add(kIdiom, key, key.getLoc(), reason);
      return Value();
    };
    if (!getRowReduction(total.base) ||
        !isSameButForRounding(sum->operand, power.base))
      return miss("its sum is not along the last dimension");

    Scores scores{exponential.operands[0],
                  exponential.is<math::ExpOp>() ? 1 : std::numbers::ln2};
    scores.takeFactor(last);
    if (Term shifted = scores.elements.decompose();
        shifted.is<arith::SubFOp>() &&
        shifted.operands[1].isUniform(1, sum->width))
      scores.elements = shifted.operands[0];
    if (guarded && !isRowHidden(guard.operands[0], scores.elements, sum->width))
      return {};
    scores.takeFactor(last);
    if (auto obstacle = findObstacle(last, scores.elements, sum->width))
      return miss(*obstacle);

    misses.retract(kIdiom, key);
    Value input =
        flat.get(scores.elements, {weights.size() / sum->width, sum->width},
                 getHalfOrSingle(scores.elements));
    return SoftmaxOp::create(flat.builder, flat.location, input.getType(),
                             input, APFloat(float(scores.scale)), guarded);
  }
};
} // namespace

void mid::populateSoftmaxPatterns(RewritePatternSet &patterns,
                                  NearMisses &misses) {
  patterns.add<RaiseSoftmax>(patterns.getContext(), misses);
}
