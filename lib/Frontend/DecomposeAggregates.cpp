//===- DecomposeAggregates.cpp - Linalg ops that stand for several --------===//

#include "tile/Frontend/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tile::frontend {
#define GEN_PASS_DEF_DECOMPOSEAGGREGATESPASS
#include "tile/Frontend/Passes.h.inc"
} // namespace tile::frontend

using namespace mlir;
using namespace tile;

static bool isStaticTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape();
}

static void decomposeAggregate(Operation *op) {
  if (op->getNumResults() != 1 || !isStaticTensor(op->getResultTypes()[0]) ||
      !isStaticTensor(op->getOperandTypes()[0]))
    return;
  IRRewriter rewriter(op);
  // An op that resists is reported later.
  if (auto pack = dyn_cast<linalg::PackOp>(op))
    (void)linalg::lowerPack(rewriter, pack);
  else if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
    (void)linalg::lowerUnPack(rewriter, unpack);
  else if (auto parts =
               cast<linalg::SoftmaxOp>(op).decomposeOperation(rewriter);
           succeeded(parts))
    rewriter.replaceOp(op, *parts);
}

namespace {
struct DecomposeAggregates
    : frontend::impl::DecomposeAggregatesPassBase<DecomposeAggregates> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isa<linalg::PackOp, linalg::UnPackOp, linalg::SoftmaxOp>(op))
        decomposeAggregate(op);
    });
  }
};
} // namespace
