//===- StageReductions.cpp - Spreads long reductions over the workers -----===//

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/Transforms/FlatPasses.h"
#include "tile/Target/Machine/Machine.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tile::mid {
#define GEN_PASS_DEF_STAGEREDUCTIONSPASS
#include "tile/Dialect/Mid/Transforms/FlatPasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

/// A further stage of a reduction costs about as much as this many elements.
constexpr int64_t kShortestRun = 24;

/// Lengthens each run with elements that change no result.
static Value padRuns(FlatBuilder flat, const PlainReduction &reduction,
                     int64_t wider) {
  Shape runs = {reduction.operand.size() / reduction.width, reduction.width},
        longer = {runs[0], wider};
  Value padded = flat.view(flat.get(reduction.operand, runs),
                           View(runs).slice({0, 0}, longer));
  Value filler = flat.splat(reduction.initial, longer);
  if (Elements(filler).isNumber(0))
    return padded;
  Value isInside =
      flat.compare(arith::CmpIPredicate::slt,
                   flat.iota(Strides::digit(longer, 1)), reduction.width);
  return flat.select(isInside, padded, filler);
}

namespace {
struct SplitOffStage : OpRewritePattern<ReduceOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(ReduceOp op,
                                PatternRewriter &rewriter) const override {
    std::optional<PlainReduction> reduction = PlainReduction::match(op);
    if (!reduction)
      return rewriter.notifyMatchFailure(op, "the order of its steps matters");
    auto [_, kind, operand, width, initial] = *reduction;
    int64_t ideal =
        std::max(kShortestRun, operand.size() / (kNumTiles * kNumWorkers));
    if (width <= 2 * ideal)
      return rewriter.notifyMatchFailure(op, "its runs are short");

    FlatBuilder flat(rewriter, op.getLoc());
    int64_t run = 2 * ideal;
    while (run >= ideal / 2 && width % run != 0)
      --run;
    if (run < ideal / 2) {
      // Padding would store terms that the reduction could compute in place.
      if (isElementwise(operand.getRoot().getDefiningOp()) &&
          4 * (operand.size() / width) >= width)
        return rewriter.notifyMatchFailure(op, "it has many runs already");
      run = ideal;
      operand = padRuns(flat, *reduction, llvm::alignTo(width, run));
    }
    Value parts = flat.reduce(kind, operand, run, initial);
    Value totals =
        flat.reduce(kind, parts, llvm::divideCeil(width, run), initial);
    rewriter.replaceOp(op, flat.getLike(totals, op));
    return success();
  }
};

struct StageReductionsPass
    : mid::impl::StageReductionsPassBase<StageReductionsPass> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    RewritePatternSet patterns(&getContext());
    patterns.add<SplitOffStage>(&getContext());
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
