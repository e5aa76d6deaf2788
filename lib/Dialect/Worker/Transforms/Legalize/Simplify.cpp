//===- Simplify.cpp - Drops the guards and masks that nothing needs -------===//

#include "Ranges.h"
#include "Stages.h"
#include "Term.h"

#include "tile/Dialect/Worker/IR/WorkerOps.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::arith;

namespace tile::worker::legalize {

/// How many low bits an `andi` keeps whole.
static unsigned countKeptBits(AndIOp op) {
  APInt mask;
  return matchPattern(op.getRhs(), m_ConstantInt(&mask)) ? mask.countr_one()
                                                         : 0;
}

template <typename Op>
static LogicalResult foldKnownResult(Op op, PatternRewriter &rewriter) {
  std::optional<APInt> known = getRange(op).getConstantValue();
  if (!known)
    return failure();
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  rewriter.replaceOp(op,
                     Term(builder, op).like(known->getZExtValue()).getValue());
  return success();
}

static LogicalResult dropIdleMask(AndIOp op, PatternRewriter &rewriter) {
  if (countUnsignedBits(op.getLhs()) > countKeptBits(op))
    return failure();
  rewriter.replaceOp(op, op.getLhs());
  return success();
}

static LogicalResult dropIdleMagnitude(math::AbsIOp op,
                                       PatternRewriter &rewriter) {
  if (getRange(op.getOperand()).smin().isNegative())
    return failure();
  rewriter.replaceOp(op, op.getOperand());
  return success();
}

/// A narrow store truncates by itself.
static LogicalResult dropMaskOfStore(StoreOp op, PatternRewriter &rewriter) {
  auto mask = op.getValue().getDefiningOp<AndIOp>();
  if (!mask ||
      countKeptBits(mask) < getBitsPerLane(mask.getType(), op.getBytes()))
    return failure();
  rewriter.modifyOpInPlace(op,
                           [&] { op.getValueMutable().assign(mask.getLhs()); });
  return success();
}

// Upstream's canonical forms would bring narrow types back.
void simplify(Operation *root) {
  RewritePatternSet patterns(root->getContext());
  patterns.add(foldKnownResult<CmpIOp>);
  patterns.add(foldKnownResult<ShRSIOp>);
  patterns.add(foldKnownResult<ShRUIOp>);
  patterns.add(dropIdleMask);
  patterns.add(dropIdleMagnitude);
  patterns.add(dropMaskOfStore);
  // Constants stay where they are, and do not leave their launch.
  (void)applyPatternsGreedily(
      root, std::move(patterns),
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .enableConstantCSE(false)
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
}

} // namespace tile::worker::legalize
