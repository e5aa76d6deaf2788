//===- HalfKernels.cpp - What the F16 kernels can take --------------------===//

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"

#include "tile/Dialect/Mid/Transforms/Product.h"

using namespace mlir;
using namespace tile;
using namespace tile::mid;

bool mid::mayBeHalf(Operation *op, Type type) {
  return type.isF16() ||
         (isa<BFloat16Type, Float32Type>(type) && isInNarrowFunction(op));
}

Type mid::getHalfOrSingle(const Elements &elements) {
  Type type = elements.getType();
  return type.isF16() ? type : Float32Type::get(type.getContext());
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
