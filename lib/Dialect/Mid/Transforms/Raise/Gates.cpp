//===- Gates.cpp - Gated activations in F16 -------------------------------===//

#include "Patterns.h"

#include "tile/Dialect/Mid/Transforms/Product.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// The k of `1 + exp(-k * x)`.
static std::optional<double> getSteepness(const Elements &divisor,
                                          const Elements &x) {
  Term sum = divisor.decompose();
  if (!sum.is<arith::AddFOp>())
    return std::nullopt;
  int one = sum.operands[0].isNumber(1) ? 0 : 1;
  Term power = sum.operands[1 - one].decompose();
  if (!sum.operands[one].isNumber(1) || !power.is<math::ExpOp>())
    return std::nullopt;
  Term negation = power.operands[0].decompose();
  bool isNegated = negation.is<arith::NegFOp>();
  Product exponent(isNegated ? negation.operands[0] : power.operands[0]);
  if (exponent.getOnly(1) != x)
    return std::nullopt;
  return isNegated ? exponent.coefficient : -exponent.coefficient;
}

namespace {
/// Writes `x * sigmoid(k * x)` as `h + h * tanh(k * h)`, with `h = x / 2`. No
/// step is larger than x.
struct NarrowSwish : IdiomPattern {
  using IdiomPattern::IdiomPattern;

  Value raise(Operation *last, FlatBuilder &flat) const override {
    constexpr double kSteepest = 2;
    if (!isInNarrowFunction(last) || !isa<arith::MulFOp, arith::DivFOp>(last))
      return {};
    Product product(last->getResult(0));
    if (product.coefficient != 1 || product.factors.size() != 2)
      return {};
    int first = product.factors[0].power == 1 ? 0 : 1;
    auto [x, power] = product.factors[first];
    auto [divisor, inverse] = product.factors[1 - first];
    if (power != 1 || inverse != -1 || !x.getType().isF16())
      return {};
    double steepness = getSteepness(divisor, x).value_or(0);
    if (!(steepness >= 1 && steepness <= kSteepest))
      return {};

    auto times = [&](double factor) {
      return flat.apply<arith::MulFOp>(
          x, flat.real(x.getType(), x.size(), factor));
    };
    Value half = times(0.5);
    Value gate = flat.apply<math::TanhOp>(x.getType(), {times(steepness / 2)});
    return flat.apply<arith::AddFOp>(flat.apply<arith::MulFOp>(gate, half),
                                     half);
  }
};

/// F32 holds the product of two F16 values exactly, so both round it once.
struct NarrowProduct : IdiomPattern {
  using IdiomPattern::IdiomPattern;

  Value raise(Operation *last, FlatBuilder &flat) const override {
    if (!isa<arith::TruncFOp>(last) ||
        !getElementTypeOrSelf(last->getResult(0)).isF16())
      return {};
    auto product = Elements(last->getOperand(0)).getDefiningOp<arith::MulFOp>();
    if (!product || !product->hasOneUse() ||
        !llvm::all_of(product.getOperands(), [](const Elements &factor) {
          return factor.getType().isF16();
        }))
      return {};
    return flat.apply<arith::MulFOp>(product.getLhs(), product.getRhs());
  }
};
} // namespace

void mid::populateGatePatterns(RewritePatternSet &patterns,
                               NearMisses &misses) {
  patterns.add<NarrowSwish>(patterns.getContext(), misses);
}

void mid::populateProductPatterns(RewritePatternSet &patterns,
                                  NearMisses &misses) {
  patterns.add<NarrowProduct>(patterns.getContext(), misses);
}
