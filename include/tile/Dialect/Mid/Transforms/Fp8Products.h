//===- Fp8Products.h - The products that may run in FP8 ---------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_FP8PRODUCTS_H
#define TILE_DIALECT_MID_TRANSFORMS_FP8PRODUCTS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

namespace tile::mid {

/// A mid.gemm or a mid.conv, which FP8 treats alike.
class ProductOp : public mlir::OpState {
public:
  explicit ProductOp(mlir::Operation *op = nullptr) : OpState(op) {}

  /// Those within `root`, in order.
  static std::vector<ProductOp> findAll(mlir::Operation *root);

  mlir::RankedTensorType getType();
  /// The products in each of its sums.
  int64_t countTerms();
  std::optional<int> getFp8Scale();
  void setFp8Scale(std::optional<int> scale);
};

/// The products within `root`, in order. Those that read the same weights in
/// different entry points are one group, since they must agree on a scale.
std::vector<std::vector<ProductOp>> groupByWeights(mlir::Operation *root);

/// Whether mid-quantize marks `product` when it is given one scale.
bool suitsFp8(ProductOp product);

/// If `gemm` is attention's second product, the division that gives its left
/// operand. In FP8 the product comes first, so that a row's largest weight
/// is 1.
SoftmaxDivideOp getSoftmaxDivision(GemmOp gemm);

/// The largest scale that mid-quantize gives `product` of its own accord.
/// Before the division, attention's product may be as many times larger as
/// there are keys, so FP8 must saturate the values where F16 can still hold
/// that.
int getLargestFp8Scale(ProductOp product);

/// Moves the softmax's division below each FP8 product whose scale allows it.
void divideAfterFp8Products(mlir::Operation *root);

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_FP8PRODUCTS_H
