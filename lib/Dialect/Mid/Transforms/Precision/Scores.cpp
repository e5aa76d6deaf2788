//===- Scores.cpp - Brings a softmax's scores into F16 --------------------===//
//
// Masks stand for -inf with numbers that F16 cannot hold. But only distances
// from a row's maximum matter, and F16 holds those that count.
//
//===----------------------------------------------------------------------===//

#include "Rewrites.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"
#include "tile/Dialect/Mid/Transforms/Product.h"
#include "tile/Target/Layout/FloatFormats.h"

#include <cfloat>
#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;
using enum arith::CmpFPredicate;

static bool isProduct(const Elements &elements) {
  return elements.stripRounding().getRoot().getDefiningOp<GemmOp>();
}

/// Whether `elements` are a product, perhaps with a bias, which narrowing keeps
/// in F16 whatever reads it.
static bool isProjection(const Elements &elements) {
  Operation *op = elements.getRoot().getDefiningOp();
  return isProduct(elements) || (isa_and_present<AddOp, arith::AddFOp>(op) &&
                                 llvm::any_of(op->getOperands(), isProduct));
}

/// Whether `mask` is a choice between 0 and -inf, which F16 holds exactly.
static bool onlyHides(const Elements &mask) {
  Term choice = mask.decompose();
  return choice.is<arith::SelectOp>() &&
         llvm::all_of(llvm::drop_begin(choice.operands), [](const Elements &x) {
           return x.isNumber(0) || x.isNumber(-INFINITY);
         });
}

namespace {
class ScoreNarrower {
public:
  ScoreNarrower(SoftmaxOp op, FlatBuilder &flat)
      : op(op), flat(flat), width(op.getType().getShape().back()),
        half(flat.builder.getF16Type()), single(flat.builder.getF32Type()) {}

  /// Gives F16 scores that have the same softmax.
  Scores narrow(Scores scores);

private:
  void takeOperandFactors(Scores &scores);
  Elements multiplyEarly(const Elements &elements, double factor);
  bool joinFactors(MutableArrayRef<Elements> operands);
  std::optional<Scores> addMask(const Scores &scores);
  Value narrowKeyMask(const Elements &mask, FloatType sumType, double factor);
  Value replacePlainly(const Elements &scores);

  /// Subtracts from each row its maximum, unless that is -inf.
  Value measureFromTop(const Elements &rows);
  /// Gives -inf where `distance` is below `limit`, and elsewhere `shown`.
  Value hideBelow(const Elements &distance, const Elements &limit,
                  const Elements &shown);
  Value number(const Elements &like, double value) {
    return flat.real(single, like.size(), value);
  }

  SoftmaxOp op;
  FlatBuilder &flat;
  int64_t width;
  Type half, single;
};
} // namespace

//===----------------------------------------------------------------------===//
// Factors of the queries and keys
//===----------------------------------------------------------------------===//

/// Multiplying before rearranging needs no exchange of its own.
Elements ScoreNarrower::multiplyEarly(const Elements &elements, double factor) {
  Elements root = elements.getRoot();
  Elements scaled = root.size() <= elements.size() ? root : elements;
  Value product = flat.apply<arith::MulFOp>(
      scaled, flat.real(getHalfOrSingle(scaled), scaled.size(), factor));
  return scaled == elements ? Elements(product) : elements.withRoot(product);
}

/// Factors below 1 keep a product in range, so they must stay before it. But
/// one map can apply both, as PyTorch gives queries and keys one each. Other
/// operands than projections keep theirs, in the map that makes them. Returns
/// whether there was any.
bool ScoreNarrower::joinFactors(MutableArrayRef<Elements> operands) {
  double factor = 1;
  bool changed = false;
  for (Elements &operand : operands) {
    Product product(operand);
    Elements only = product.getOnly(1);
    if (!only || product.coefficient >= 1 ||
        !isUsableScale(factor * product.coefficient))
      continue;
    if (isProjection(only)) {
      factor *= product.coefficient;
      operand = only;
    } else if (only.isRearranged() &&
               isElementwise(only.getRoot().getDefiningOp())) {
      operand = multiplyEarly(only, product.coefficient);
      changed = true;
    }
  }
  if (factor != 1)
    operands.front() = multiplyEarly(operands.front(), factor);
  return changed || factor != 1;
}

/// If the scores are a product, moves the constant factors of its operands into
/// the scale where that makes the product no larger.
void ScoreNarrower::takeOperandFactors(Scores &scores) {
  auto gemm = scores.elements.getDefiningOp<GemmOp>();
  if (!gemm)
    return;
  SmallVector<Elements, 2> operands;
  bool changed = false;
  for (Value operand : gemm->getOperands()) {
    Scores part{operand, scores.scale};
    changed |= part.takeFactor(op, /*least=*/1);
    operands.push_back(part.elements);
    scores.scale = part.scale;
  }
  if (isInNarrowFunction(op))
    changed |= joinFactors(operands);
  if (!changed)
    return;
  Value lhs = flat.getLike(operands[0], gemm.getLhs());
  Value rhs = flat.getLike(operands[1], gemm.getRhs());
  scores.elements = GemmOp::create(flat.builder, gemm.getLoc(), gemm.getType(),
                                   lhs, rhs, gemm.getFp8ScaleAttr())
                        .getResult();
}

//===----------------------------------------------------------------------===//
// Masks
//===----------------------------------------------------------------------===//

Value ScoreNarrower::measureFromTop(const Elements &rows) {
  Value top = flat.reduce(arith::AtomicRMWKind::maximumf, rows, width,
                          flat.builder.getF32FloatAttr(-FLT_MAX));
  return flat.apply<arith::SubFOp>(single,
                                   {rows, Elements(top).stretch(width)});
}

Value ScoreNarrower::hideBelow(const Elements &distance, const Elements &limit,
                               const Elements &shown) {
  Value isHidden = flat.compare(OLT, distance, limit);
  return flat.select(isHidden, number(shown, -INFINITY), shown);
}

/// Measures `factor` times `mask` from its top, for an F16 add. A top far below
/// zero makes the model's add round the scores. So a part of it stays, at which
/// F16's numbers are as far apart as those of `sumType` are at the whole.
Value ScoreNarrower::narrowKeyMask(const Elements &mask, FloatType sumType,
                                   double factor) {
  auto times = [&](const Elements &elements, double by) {
    return flat.apply<arith::MulFOp>(single, {elements, number(mask, by)});
  };
  double part = std::ldexp(1, int(cast<FloatType>(half).getFPMantissaWidth()) -
                                  int(sumType.getFPMantissaWidth()));
  Value distance = measureFromTop(mask);
  // The lesser of the two is the distance plus the top, if that is negative.
  Value addend =
      times(flat.apply<arith::MinNumFOp>(mask, distance), factor * part);
  if (part < 1)
    addend =
        flat.apply<arith::AddFOp>(addend, times(distance, factor * (1 - part)));

  // Beyond F16 the scores are rounded away. The keys at the top then weigh the
  // same, so their mask replaces their score.
  Value lowest = number(mask, -kLargestF16);
  Value isBeyond = flat.compare(OLE, addend, lowest);
  return flat.select(isBeyond, hideBelow(distance, number(mask, 0), lowest),
                     addend);
}

/// Matches a product plus a mask that an F16 add can take: one that only hides,
/// or one that all queries share. That is small, so it is cheap to bring it
/// into a range where the add is safe and accurate.
std::optional<Scores> ScoreNarrower::addMask(const Scores &scores) {
  auto isKeyMask = [&](const Elements &addend) {
    Index places = addend.getDigits().getBroadcastBoundaries();
    return !places.empty() && places[places.size() - 2] == width;
  };
  auto isMask = [&](const Elements &addend) {
    return onlyHides(addend) || isKeyMask(addend);
  };
  Term sum = scores.elements.decompose();
  if (!sum.is<arith::AddFOp>() || !isInNarrowFunction(op))
    return std::nullopt;
  int side = isMask(sum.operands[0]) ? 0 : 1;
  Elements mask = sum.operands[side];
  Scores raw{sum.operands[1 - side], scores.scale};
  raw.takeFactor(op);
  // Other scores may hold a second mask, which hides the keys that this one
  // favours. A parameter here is a bias, which is added as any other tensor is.
  if (!isProduct(raw.elements) || !isMask(mask) || mask.isParameter())
    return std::nullopt;
  takeOperandFactors(raw);

  auto type = cast<FloatType>(getElementTypeOrSelf(sum.op->getResult(0)));
  Elements addend = onlyHides(mask)
                        ? mask
                        : narrowKeyMask(mask, type, scores.scale / raw.scale);
  Value lhs = flat.get(raw.elements, half), rhs = flat.get(addend, half);
  auto add =
      AddOp::create(flat.builder, sum.op->getLoc(), lhs.getType(), lhs, rhs);
  add.setHiding(true);
  return Scores{add.getResult(), raw.scale};
}

/// Matches F16 values, perhaps scaled down, of which a mask replaces some by
/// one number. Saturating that number keeps the order of a row.
Value ScoreNarrower::replacePlainly(const Elements &scores) {
  Term choice = scores.decompose();
  if (!choice.is<arith::SelectOp>())
    return {};
  int side = choice.operands[1].isUniform(1, width) ? 1 : 2;
  Elements &fill = choice.operands[side];
  Product kept(choice.operands[3 - side]);
  if (!kept.getOnly(1) || !kept.getOnly(1).getType().isF16() ||
      std::abs(kept.coefficient) > 1 || !fill.isUniform(1, width))
    return {};

  Value bounded = flat.apply<arith::MinimumFOp>(
      flat.apply<arith::MaximumFOp>(fill, number(fill, -kLargestF16)),
      number(fill, kLargestF16));
  fill = hideBelow(fill, number(fill, -FLT_MAX), bounded);
  return flat.select(choice.operands[0], choice.operands[1],
                     choice.operands[2]);
}

Scores ScoreNarrower::narrow(Scores scores) {
  scores.takeFactor(op);
  takeOperandFactors(scores);
  if (std::optional<Scores> masked = addMask(scores))
    return *masked;
  // The host saturates the masks that it narrows.
  if (getHalfOrSingle(scores.elements) == half ||
      isHostValue(scores.elements.getRoot()))
    return scores;
  if (Value replaced = replacePlainly(scores.elements))
    return {replaced, scores.scale};
  Value distance = measureFromTop(scores.elements);
  return {hideBelow(distance, number(distance, -kLargestF16), distance),
          scores.scale};
}

Value mid::splitSoftmax(SoftmaxOp op, FlatBuilder &flat) {
  OpBuilder &builder = flat.builder;
  Scores scores = ScoreNarrower(op, flat).narrow(
      {op.getInput(), op.getScale().convertToFloat()});
  Shape shape(op.getType().getShape());
  Value input = flat.get(scores.elements, shape, builder.getF16Type());
  shape.back() = 2;
  auto weights = SoftmaxExpOp::create(
      builder, op.getLoc(), input.getType(),
      RankedTensorType::get(shape, builder.getF32Type()), input,
      builder.getF32FloatAttr(scores.scale), /*fp8_scale=*/IntegerAttr(),
      /*finite=*/UnitAttr(), op.getGuardedAttr());
  return SoftmaxDivideOp::create(builder, op.getLoc(), input.getType(),
                                 weights.getValues(), weights.getStatistics());
}
