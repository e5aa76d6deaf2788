//===- Product.h - Elements as a product of factors -------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_PRODUCT_H
#define TILE_DIALECT_MID_TRANSFORMS_PRODUCT_H

#include "tile/Dialect/Mid/IR/Elements.h"

namespace tile::mid {

struct Factor {
  Elements base;
  double power;
};

/// A number times powers of elements, however those are ordered and grouped.
class Product {
public:
  explicit Product(const Elements &elements, double power = 1) {
    multiply(elements, power);
  }

  /// The only factor, if it has this power.
  Elements getOnly(double power) const {
    return factors.size() == 1 && factors[0].power == power ? factors[0].base
                                                            : Elements();
  }

  /// Whether the two agree but for the rounding of constants to `type`.
  bool equals(Product other, mlir::Type type) const;

  double coefficient = 1;
  SmallVector<Factor, 4> factors;

private:
  /// Splits `elements` into their own factors.
  void multiply(const Elements &elements, double power);
  void include(const Elements &base, double power);

  /// How many more ops may be split.
  int budget = 32;
};

/// Whether both hold the same numbers, or would if they were not rounded.
inline bool isSameButForRounding(const Elements &lhs, const Elements &rhs) {
  return lhs.stripRounding() == rhs.stripRounding();
}

/// The reduction whose results `elements` are, in any arrangement.
std::optional<PlainReduction> getReduction(
    const Elements &elements,
    mlir::arith::AtomicRMWKind kind = mlir::arith::AtomicRMWKind::addf);
/// The same, if each result is repeated along the row that it came from.
std::optional<PlainReduction> getRowReduction(
    const Elements &elements,
    mlir::arith::AtomicRMWKind kind = mlir::arith::AtomicRMWKind::addf);

/// The `x` of `mean(x * x)`, with the mean taken along rows of `width` and
/// repeated along them.
struct MeanSquare {
  Elements x;
  int64_t width;

  static std::optional<MeanSquare> match(const Elements &elements);
};

/// The `x` of `x - mean(x)`, with the mean taken along rows of `width`.
struct Centred {
  Elements x;
  int64_t width;

  static std::optional<Centred> match(const Elements &difference);
  /// Matches the variance of those rows, repeated along them: the mean of
  /// centred squares, or a difference of moments.
  bool hasVariance(const Elements &elements) const;
};

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_PRODUCT_H
