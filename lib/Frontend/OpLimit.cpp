//===- OpLimit.cpp - How far a model may be written out -------------------===//

#include "OpLimit.h"

using namespace mlir;
using namespace tile;

uint64_t frontend::countNestedOps(Operation *op) {
  uint64_t count = 0;
  op->walk([&](Operation *nested) { count += nested != op; });
  return count;
}

LogicalResult frontend::checkOpLimit(uint64_t count, Location location) {
  constexpr uint64_t kMostOps = 200'000;
  if (count <= kMostOps)
    return success();
  return emitError(location)
         << "the model has more than " << kMostOps
         << " ops once its calls are inlined and its loops unrolled";
}
