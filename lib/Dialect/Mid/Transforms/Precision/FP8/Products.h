//===- Products.h - Matrix products, and what FP8 does to them --*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_FP8_PRODUCTS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_FP8_PRODUCTS_H

#include "tile/Support/LLVM.h"

#include <vector>

namespace tile::mid {

/// Row-major F32 matrices: [rows][inner] times [inner][columns].
struct Product {
  int64_t rows, inner, columns;
  const float *left, *right;
  float *result;

  void multiply() const;
};

/// Estimates the error that each FP8 scale would cause in products of F16
/// matrices: the root mean square, over result rows, of their relative error.
class Fp8ErrorModel {
public:
  struct Choice {
    int scale;
    double error;
  };

  /// Takes account of a product that has been multiplied.
  void add(const Product &product);
  Choice chooseScale(int largest) const;

private:
  /// For each F16 magnitude, how much its squared error counts.
  std::vector<double> weights = std::vector<double>(1 << 15);
  int64_t numRows = 0;
};

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_PRECISION_FP8_PRODUCTS_H
