//===- HalfKernels.cpp - What the F16 kernels can take --------------------===//

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"

#include "tile/Dialect/Mid/Transforms/Product.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Whether F16 holds every value of `type`.
static bool fitsHalf(Type type) { return type.isF16() || type.isFloat(8); }

bool mid::mayBeHalf(Operation *op, Type type) {
  return fitsHalf(type) ||
         (isa<BFloat16Type, Float32Type>(type) && isInNarrowFunction(op));
}

Type mid::getHalfOrSingle(const Elements &elements) {
  Builder types(elements.getType().getContext());
  return fitsHalf(elements.getType()) ? types.getF16Type() : types.getF32Type();
}

bool Scores::takeFactor(Operation *op, double least) {
  Product product(elements);
  Elements only = product.getOnly(1);
  if (!only || only == elements || !mayBeHalf(op, only.getType()) ||
      product.coefficient < least ||
      !isUsableScale(scale * product.coefficient))
    return false;
  elements = only;
  scale *= product.coefficient;
  return true;
}
