//===- LegalizeArithmetic.cpp - The worker-legalize-arithmetic pass -------===//

#include "tile/Dialect/Worker/Transforms/Legalize.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace tile::worker {
#define GEN_PASS_DEF_LEGALIZEARITHMETICPASS
#include "tile/Dialect/Worker/Transforms/Legalize.h.inc"

namespace {
struct LegalizeArithmeticPass
    : impl::LegalizeArithmeticPassBase<LegalizeArithmeticPass> {
  void runOnOperation() override {}
};
} // namespace
} // namespace tile::worker
