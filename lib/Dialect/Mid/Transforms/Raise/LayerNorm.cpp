//===- LayerNorm.cpp - Knows layernorms and RMS norms by their factors ----===//

#include "Patterns.h"

#include "tile/Dialect/Mid/IR/MidLayerOps.h"
#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Dialect/Mid/Transforms/Product.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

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
  /// The same for what either kind of norm needs of its rows.
  std::optional<StringRef> findFlaw(int64_t width, const Elements &shift) const;
  /// The coefficient and the scales as one row.
  Value createScale(FlatBuilder &flat, int64_t width, Type type) const;
  Value getKey() const { return variance.stripRounding().getRoot(); }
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
               ? "it subtracts no mean"
               : "its sums are not along the last dimension";
  if (!rows->hasVariance(variance))
    return "it does not divide by the root of the biased variance";
  return std::nullopt;
}

std::optional<StringRef> Norm::findFlaw(int64_t width,
                                        const Elements &shift) const {
  if (width % kGrain != 0)
    return "the width of its rows is no multiple of 4";
  if (!std::isfinite(float(epsilon)) || epsilon < 0)
    return "its epsilon is negative or not finite";
  auto isRow = [&](const Elements &other) {
    return other.isUniform(width, other.size());
  };
  if ((shift && !isRow(shift)) || !llvm::all_of(scales, isRow))
    return "its scale or shift differs from row to row";
  return std::nullopt;
}

Value Norm::createScale(FlatBuilder &flat, int64_t width, Type type) const {
  Type single = flat.builder.getF32Type();
  Value scale = flat.real(single, width, coefficient);
  for (const Elements &factor : scales)
    scale = flat.apply<arith::MulFOp>(single, {factor.takeFront(width), scale});
  return flat.get(scale, {1, width}, type);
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
    constexpr StringLiteral kIdiom = "layernorm";
    std::optional<Norm> norm = Norm::match(scaled);
    if (!norm || (!norm->rows && MeanSquare::match(norm->variance)))
      return {};
    Value key = norm->getKey();
    auto miss = [&](const Twine &reason) {
      misses.add(kIdiom, key, key.getLoc(), reason);
      return Value();
    };
    if (std::optional<StringRef> flaw = norm->findFlaw())
      return miss(*flaw);
    auto [x, width] = *norm->rows;
    if (std::optional<StringRef> flaw = norm->findFlaw(width, shift))
      return miss(*flaw);
    if (std::optional<std::string> obstacle = findObstacle(last, x, width))
      return miss(*obstacle);

    misses.retract(kIdiom, key);
    Type type = getHalfOrSingle(x);
    Value scale = norm->createScale(flat, width, type);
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

/// Matches `x / sqrt(mean(x * x) + epsilon) * scale`, for an F16 `x`.
struct RaiseRmsNorm : IdiomPattern {
  using IdiomPattern::IdiomPattern;

  Value raise(Operation *last, FlatBuilder &flat) const override {
    constexpr StringLiteral kIdiom = "rms norm";
    std::optional<Norm> norm = Norm::match(last->getResult(0));
    std::optional<MeanSquare> rows =
        norm && !norm->rows ? MeanSquare::match(norm->variance) : std::nullopt;
    if (!rows)
      return {};
    auto *normed = llvm::find_if(norm->scales, [&](const Elements &factor) {
      return isSameButForRounding(factor, rows->x);
    });
    if (normed == norm->scales.end())
      return {};
    Elements x = *normed;
    norm->scales.erase(normed);

    Value key = norm->getKey();
    auto miss = [&](const Twine &reason) {
      misses.add(kIdiom, key, key.getLoc(), reason);
      return Value();
    };
    int64_t width = rows->width;
    if (std::optional<StringRef> flaw = norm->findFlaw(width, Elements()))
      return miss(*flaw);
    if (std::optional<std::string> obstacle = findObstacle(last, x, width))
      return miss(*obstacle);
    Type half = flat.builder.getF16Type();
    if (x.getType() != half)
      return miss("its input stays wider than f16");
    if (!llvm::all_of(norm->scales, [&](const Elements &factor) {
          return mayBeHalf(last, factor.getType());
        }))
      return miss("its scale is wider than f16; --precision=f16 allows that");

    misses.retract(kIdiom, key);
    Value scale = norm->createScale(flat, width, half);
    Value input = flat.get(x, {x.size() / width, width});
    return RmsNormOp::create(flat.builder, flat.location, input, scale,
                             /*squares=*/Value(),
                             flat.builder.getF32FloatAttr(norm->epsilon));
  }
};
} // namespace

void mid::populateRmsNormPatterns(RewritePatternSet &patterns,
                                  NearMisses &misses) {
  patterns.add<RaiseRmsNorm>(patterns.getContext(), misses);
}

void mid::populateLayerNormPatterns(RewritePatternSet &patterns,
                                    NearMisses &misses) {
  patterns.add<RaiseLayerNorm>(patterns.getContext(), misses);
}
