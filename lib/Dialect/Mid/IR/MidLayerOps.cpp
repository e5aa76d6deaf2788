//===- MidLayerOps.cpp - RMS norms and joint GEMMs ------------------------===//

#include "tile/Dialect/Mid/IR/MidLayerOps.h"

#include "Rows.h"

#include "tile/Target/Layout/Limits.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidLayerOps.cpp.inc"

LogicalResult RmsNormOp::verify() {
  if (!isRowOf(getScale(), getInput()))
    return emitOpError("needs a row as its scale");
  return verifyNorm(*this);
}

LogicalResult JointGemmOp::verify() {
  size_t count = getNumResults();
  if (count < 2 || getWeights().size() != count ||
      (!getBiases().empty() && getBiases().size() != count))
    return emitOpError("needs weights for each of two or more results, and a "
                       "bias for each or for none");
  RankedTensorType lhs = getLhs().getType();
  Type sum = getElementTypeOrSelf(getResult(0));
  for (auto [weights, result] : llvm::zip(getWeights(), getResults())) {
    ArrayRef<int64_t> shape = getShapeOf(result);
    if (lhs.getRank() != 2 || shape.size() != 2 ||
        weights.getType() != lhs.clone({lhs.getDimSize(1), shape[1]}) ||
        result.getType() != lhs.clone({lhs.getDimSize(0), shape[1]}, sum))
      return emitOpError("must take [M, K] and [K, N] of one type to [M, N] of "
                         "one type");
  }
  if (sum.isF16() ? !lhs.getElementType().isF16()
                  : getFp8Scale() || !getBiases().empty())
    return emitOpError("needs F16 operands for F16 sums, and such sums for "
                       "biases or an fp8_scale");
  if (!getBiases().empty() && !llvm::equal(getBiases(), getResults(), isRowOf))
    return emitOpError("needs rows as its biases");
  if (!llvm::isInt<5>(getFp8Scale().value_or(0)))
    return emitOpError("needs an fp8_scale from -16 to 15");
  return success();
}
