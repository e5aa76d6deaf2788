//===- FoldBiases.cpp - Makes a bias part of its GEMM ---------------------===//

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Dialect/Mid/Transforms/Planning.h"

#include "mlir/Transforms/RegionUtils.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace tile::mid {
#define GEN_PASS_DEF_FOLDBIASESPASS
#include "tile/Dialect/Mid/Transforms/Planning.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Adds `row` to the GEMM that gives `product`, if nothing else reads that.
static LogicalResult foldBias(Value product, Value row,
                              PatternRewriter &rewriter) {
  auto gemm = product.getDefiningOp<GemmOp>();
  if (!gemm || gemm.getBias() || !gemm->hasOneUse() ||
      gemm->getBlock() != gemm->user_begin()->getBlock() ||
      !getElementTypeOrSelf(row).isF16() || !isParameter(row) ||
      getNumElements(getShapeOf(row)) != getShapeOf(product).back() ||
      failed(moveValueDefinitions(rewriter, row, gemm)))
    return failure();
  rewriter.modifyOpInPlace(gemm, [&] { gemm.getBiasMutable().assign(row); });
  return success();
}

static LogicalResult foldAdd(AddOp op, PatternRewriter &rewriter) {
  if (!op.getFinite() || failed(foldBias(op.getLhs(), op.getRhs(), rewriter)))
    return failure();
  Operation *gemm = op.getLhs().getDefiningOp();
  gemm->setLoc(rewriter.getFusedLoc({gemm->getLoc(), op.getLoc()}));
  rewriter.replaceOp(op, gemm);
  return success();
}

static LogicalResult foldGeluBias(GeluOp op, PatternRewriter &rewriter) {
  if (!op.getBias() || failed(foldBias(op.getInput(), op.getBias(), rewriter)))
    return failure();
  rewriter.modifyOpInPlace(op, [&] { op.getBiasMutable().clear(); });
  return success();
}

namespace {
struct FoldBiasesPass : mid::impl::FoldBiasesPassBase<FoldBiasesPass> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    RewritePatternSet patterns(&getContext());
    patterns.add(foldAdd).add(foldGeluBias);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
