//===- LayerNorm.cpp - Knows a layernorm by its factors -------------------===//

#include "Patterns.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Dialect/Mid/Transforms/Product.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

constexpr StringLiteral kIdiom = "layernorm";
/// The kernel takes rows whose width is a multiple of this.
constexpr int64_t kGrain = 4;

namespace {
/// A product with one factor `1 / sqrt(variance + epsilon)`.
struct Norm {
  Elements variance;
  double epsilon = 0;
  std::optional<Centred> rows;
  double coefficient = 1;
  /// All other factors.
  SmallVector<Elements> scales;

  static std::optional<Norm> match(const Elements &scaled);
  /// Why this is no layernorm that the kernel computes, if so.
  std::optional<StringRef> findFlaw() const;
};
} // namespace

std::optional<Norm> Norm::match(const Elements &scaled) {
  Product product(scaled);
  auto isInverseRoot = [](const Factor &f) { return f.power == -0.5; };
  if (llvm::count_if(product.factors, isInverseRoot) != 1)
    return std::nullopt;
  Norm norm{.coefficient = product.coefficient};
  for (const Factor &factor : product.factors) {
    if (isInverseRoot(factor))
      norm.variance = factor.base;
    else if (factor.power != 1)
      return std::nullopt;
    else if (auto rows = norm.rows ? std::nullopt : Centred::match(factor.base))
      norm.rows = rows;
    else
      norm.scales.push_back(factor.base);
  }
  if (Term sum = norm.variance.decompose(); sum.is<arith::AddFOp>())
    for (int side : {0, 1})
      if (std::optional<double> epsilon =
              sum.operands[side].stripRounding().getReal()) {
        norm.epsilon = *epsilon;
        norm.variance = sum.operands[1 - side];
      }
  if (!norm.rows && !getReduction(Product(norm.variance).getOnly(1)))
    return std::nullopt;
  return norm;
}

std::optional<StringRef> Norm::findFlaw() const {
  if (!rows)
    return getRowReduction(Product(variance).getOnly(1))
               ? "it subtracts no mean, like an RMS norm"
               : "its sums are not along the last dimension";
  if (!rows->hasVariance(variance))
    return "it does not divide by the root of the biased variance";
  if (rows->width % kGrain != 0)
    return "the width of its rows is no multiple of 4";
  if (!std::isfinite(float(epsilon)) || epsilon < 0)
    return "its epsilon is negative or not finite";
  return std::nullopt;
}

namespace {
/// Matches `(x - mean) / sqrt(variance + epsilon) * scale + shift`.
struct RaiseLayerNorm : IdiomPattern {
  using IdiomPattern::IdiomPattern;

  Value raise(Operation *last, FlatBuilder &flat) const override {
    Elements result = last->getResult(0);
    Term sum = result.decompose();
    if (!sum.is<arith::AddFOp>())
      return raiseShifted(last, result, {}, flat);
    Value norm = raiseShifted(last, sum.operands[0], sum.operands[1], flat);
    return norm ? norm
                : raiseShifted(last, sum.operands[1], sum.operands[0], flat);
  }

  /// There may be no `shift`.
  Value raiseShifted(Operation *last, const Elements &scaled,
                     const Elements &shift, FlatBuilder &flat) const {
    std::optional<Norm> norm = Norm::match(scaled);
    if (!norm)
      return {};
    Value key = norm->variance.stripRounding().getRoot();
    auto miss = [&](const Twine &reason) {
      misses.add(kIdiom, key, key.getLoc(), reason);
      return Value();
    };
    if (std::optional<StringRef> flaw = norm->findFlaw())
      return miss(*flaw);
    auto [x, width] = *norm->rows;
    if (std::optional<std::string> obstacle = findObstacle(last, x, width))
      return miss(*obstacle);
    auto isRow = [&](const Elements &other) {
      return other.isUniform(width, other.size());
    };
    if ((shift && !isRow(shift)) || !llvm::all_of(norm->scales, isRow))
      return miss("its scale or shift differs from row to row");

    misses.retract(kIdiom, key);
    Type single = flat.builder.getF32Type(), type = getHalfOrSingle(x);
    Value scale = flat.real(single, width, norm->coefficient);
    for (const Elements &factor : norm->scales)
      scale =
          flat.apply<arith::MulFOp>(single, {factor.takeFront(width), scale});
    scale = flat.get(scale, {1, width}, type);
    Value addend = flat.get(shift ? shift.takeFront(width)
                                  : Elements(flat.real(type, width, 0)),
                            {1, width}, type);
    Value input = flat.get(x, {x.size() / width, width}, type);
    return LayerNormOp::create(flat.builder, flat.location, input.getType(),
                               input, scale, addend,
                               flat.builder.getF32FloatAttr(norm->epsilon),
                               /*fp8_scale=*/IntegerAttr());
  }
};
} // namespace

void mid::populateLayerNormPatterns(RewritePatternSet &patterns,
                                    NearMisses &misses) {
  patterns.add<RaiseLayerNorm>(patterns.getContext(), misses);
}
