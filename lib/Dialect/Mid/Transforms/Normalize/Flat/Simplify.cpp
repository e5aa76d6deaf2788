//===- Simplify.cpp - Makes equal values one value ------------------------===//

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Dialect/Mid/Transforms/FlatPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace tile::mid {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "tile/Dialect/Mid/Transforms/FlatPasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// Returns whether there was anything that all iterations compute alike.
static bool hoistInvariants(RepeatOp repeat) {
  return moveLoopInvariantCode(
             &repeat.getRegion(),
             [](Value value, Region *body) {
               return !body->isAncestor(value.getParentRegion());
             },
             [](Operation *op, Region *) { return isMemoryEffectFree(op); },
             [&](Operation *op, Region *) { op->moveBefore(repeat); }) > 0;
}

namespace {
struct SimplifyPass : mid::impl::SimplifyPassBase<SimplifyPass> {
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    context->getLoadedDialect<MidDialect>()->getCanonicalizationPatterns(all);
    for (RegisteredOperationName op : context->getRegisteredOperations())
      if (isa<arith::ArithDialect, math::MathDialect, MidDialect>(
              &op.getDialect()))
        op.getCanonicalizationPatterns(all, context);
    patterns = std::move(all);
    return success();
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isEntry(function))
      return;
    IRRewriter rewriter(&getContext());
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    for (bool changed = true; changed;) {
      (void)applyPatternsGreedily(function, patterns, config);
      DominanceInfo dominance;
      eliminateCommonSubExpressions(rewriter, dominance, function, &changed);
      function.walk(
          [&](RepeatOp repeat) { changed |= hoistInvariants(repeat); });
    }
  }

  FrozenRewritePatternSet patterns;
};
} // namespace
