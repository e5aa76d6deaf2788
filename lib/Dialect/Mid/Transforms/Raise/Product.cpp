//===- Product.cpp - Elements as a product of factors ---------------------===//

#include "tile/Dialect/Mid/Transforms/Product.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;
using namespace tile;
using namespace tile::mid;

void Product::multiply(const Elements &elements, double power) {
  if (std::optional<double> number = elements.getReal()) {
    coefficient *= std::pow(*number, power);
    return;
  }
  Term term = budget-- > 0 ? elements.decompose() : Term();
  ArrayRef<Elements> operands = term.operands;
  if (term.is<arith::MulFOp, arith::DivFOp>()) {
    multiply(operands[0], power);
    multiply(operands[1], term.is<arith::MulFOp>() ? power : -power);
  } else if (term.is<math::SqrtOp, math::RsqrtOp>()) {
    include(operands[0], term.is<math::SqrtOp>() ? power / 2 : -power / 2);
  } else if (term.is<math::PowFOp>() && operands[1].getReal()) {
    include(operands[0], power * *operands[1].getReal());
  } else {
    include(elements, power);
  }
}

void Product::include(const Elements &base, double power) {
  for (Factor &factor : factors)
    if (isSameButForRounding(factor.base, base)) {
      factor.power += power;
      return;
    }
  factors.push_back({base, power});
}

bool Product::equals(Product other, Type type) const {
  for (const Factor &factor : factors)
    other.include(factor.base, -factor.power);
  double tolerance = type.isF16() ? 5e-4 : 1e-6;
  return std::abs(other.coefficient / coefficient - 1) <= tolerance &&
         llvm::all_of(other.factors,
                      [](const Factor &left) { return left.power == 0; });
}

//===----------------------------------------------------------------------===//
// Sums and moments
//===----------------------------------------------------------------------===//

std::optional<PlainReduction> mid::getReduction(const Elements &elements,
                                                arith::AtomicRMWKind kind) {
  if (!elements)
    return std::nullopt;
  std::optional<PlainReduction> reduction =
      PlainReduction::match(elements.stripRounding().getRoot().getDefiningOp());
  return reduction && reduction->kind == kind ? reduction : std::nullopt;
}

std::optional<PlainReduction> mid::getRowReduction(const Elements &elements,
                                                   arith::AtomicRMWKind kind) {
  std::optional<PlainReduction> reduction = getReduction(elements, kind);
  if (reduction &&
      isSameButForRounding(
          Elements(reduction->op.getResult()).stretch(reduction->width),
          elements))
    return reduction;
  return std::nullopt;
}

namespace {
/// A power of the mean of `terms` along each row.
struct Mean {
  Product terms;
  int64_t width;

  static std::optional<Mean> match(const Elements &elements, double power = 1) {
    Product mean(elements);
    std::optional<PlainReduction> sum = getRowReduction(mean.getOnly(power));
    if (!sum)
      return std::nullopt;
    Product terms(sum->operand);
    terms.coefficient *=
        std::pow(mean.coefficient, 1 / power) * double(sum->width);
    return Mean{terms, sum->width};
  }

  bool isOf(const Centred &rows, const Product &wanted) const {
    return width == rows.width && terms.equals(wanted, rows.x.getType());
  }
};
} // namespace

std::optional<MeanSquare> MeanSquare::match(const Elements &elements) {
  std::optional<Mean> mean = Mean::match(elements);
  Elements x = mean ? mean->terms.getOnly(2) : Elements();
  if (!x || !mean->terms.equals(Product(x, 2), x.getType()))
    return std::nullopt;
  return MeanSquare{x, mean->width};
}

std::optional<Centred> Centred::match(const Elements &difference) {
  Term term = difference ? difference.decompose() : Term();
  std::optional<Mean> mean =
      term.is<arith::SubFOp>() ? Mean::match(term.operands[1]) : std::nullopt;
  if (!mean)
    return std::nullopt;
  Centred rows{term.operands[0], mean->width};
  return mean->isOf(rows, Product(rows.x)) ? std::optional(rows) : std::nullopt;
}

/// Looks through a maximum with 0, which only undoes rounding errors.
static Elements stripFloor(const Elements &variance) {
  Term term = variance.decompose();
  if (term.is<arith::MaximumFOp, arith::MaxNumFOp>())
    for (int side : {0, 1})
      if (term.operands[side].isNumber(0))
        return term.operands[1 - side];
  return variance;
}

bool Centred::hasVariance(const Elements &elements) const {
  Elements variance = stripFloor(elements);
  Term term = variance.decompose();
  if (term.is<arith::SubFOp>()) {
    std::optional<Mean> second = Mean::match(term.operands[0]),
                        first = Mean::match(term.operands[1], /*power=*/2);
    return first && second && first->isOf(*this, Product(x)) &&
           second->isOf(*this, Product(x, 2));
  }
  std::optional<Mean> mean = Mean::match(variance);
  Elements deviation = mean ? mean->terms.getOnly(2) : Elements();
  std::optional<Centred> centred = match(deviation);
  return centred && centred->width == width &&
         isSameButForRounding(centred->x, x) &&
         mean->isOf(*this, Product(deviation, 2));
}
