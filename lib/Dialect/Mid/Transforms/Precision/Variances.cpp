//===- Variances.cpp - Takes variances out of f64 -------------------------===//

#include "Rewrites.h"

#include "tile/Dialect/Mid/Transforms/Product.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Whether `variance` goes into a norm, whose numerator has the error of an F32
/// mean in any case.
static bool isOfNorm(Value variance) {
  return llvm::any_of(variance.getUsers(), [](Operation *user) {
    return isa<arith::AddFOp, math::RsqrtOp>(user) ||
           (isa<ViewOp, arith::ExtFOp>(user) && isOfNorm(user->getResult(0)));
  });
}

/// The sum of each row of F32 values, divided by `count`.
static Value average(Value terms, int64_t width, double count,
                     FlatBuilder &flat) {
  Elements sums = flat.reduce(arith::AtomicRMWKind::addf, terms, width);
  return flat.apply<arith::DivFOp>(
      sums, flat.real(sums.getType(), sums.size(), count));
}

static Value centre(Value x, int64_t width, FlatBuilder &flat) {
  Elements mean = average(x, width, double(width), flat);
  return flat.apply<arith::SubFOp>(x, mean.stretch(width));
}

/// For each row of F32 values, a power of two that keeps the sum of their
/// squares finite, and the square of their least difference normal.
static Value chooseUnit(Value x, int64_t width, FlatBuilder &flat) {
  Type single = flat.builder.getF32Type();
  Elements top = flat.reduce(arith::AtomicRMWKind::maximumf,
                             flat.apply<math::AbsFOp>(single, {x}), width);
  auto number = [&](double value) {
    return flat.real(single, top.size(), value);
  };
  Value isLarge = flat.compare(arith::CmpFPredicate::OGT, top, number(0x1p46));
  return flat.select(isLarge, number(0x1p-82), number(1));
}

/// Matches a multiple of `sum((x - mean(x))^2)`, for which `x` is widened to
/// f64 and which is narrowed again at once.
static LogicalResult demoteVariance(arith::TruncFOp op,
                                    PatternRewriter &rewriter) {
  if (!isElementwise(op) || !getElementTypeOrSelf(op.getIn()).isF64())
    return failure();
  Product variance(op.getIn());
  Elements sums = variance.getOnly(1);
  std::optional<PlainReduction> sum = getReduction(sums);
  if (!sum || !sums.getType().isF64())
    return failure();
  Product squares(sum->operand);
  std::optional<Centred> rows = Centred::match(squares.getOnly(2));
  if (!rows || rows->width != sum->width || rows->x.getType().isF64())
    return failure();

  FlatBuilder flat(rewriter, op.getLoc());
  Value x = flat.get(rows->x, rewriter.getF32Type());
  bool isOwnResult = !isOfNorm(op);
  Value unit;
  if (isOwnResult && !rows->x.getType().isF16()) {
    unit = chooseUnit(x, sum->width, flat);
    x = flat.apply<arith::MulFOp>(x, Elements(unit).stretch(sum->width));
  }
  Value centred = centre(x, sum->width, flat);
  // The first mean is rounded to the size of the values, which may be far above
  // their spread.
  if (isOwnResult)
    centred = centre(centred, sum->width, flat);
  Value result =
      average(flat.apply<arith::MulFOp>(centred, centred), sum->width,
              1 / (variance.coefficient * squares.coefficient), flat);
  if (unit)
    result = flat.apply<arith::DivFOp>(flat.apply<arith::DivFOp>(result, unit),
                                       unit);
  rewriter.replaceOp(op, flat.getLike(sums.withRoot(result), op));
  return success();
}

void mid::populateVariancePatterns(RewritePatternSet &patterns) {
  patterns.add(demoteVariance);
}
