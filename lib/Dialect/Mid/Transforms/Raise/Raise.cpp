//===- Raise.cpp - Finds the ops that have kernels ------------------------===//

#include "tile/Dialect/Mid/Transforms/Raise.h"

#include "Patterns.h"

#include "tile/Dialect/Mid/Transforms/HalfKernels.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace tile::mid {
#define GEN_PASS_DEF_RAISEPASS
#define GEN_PASS_DEF_RAISENARROWEDPASS
#include "tile/Dialect/Mid/Transforms/Raise.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

void NearMisses::add(StringRef idiom, Value key, Location location,
                     const Twine &reason) {
  misses.try_emplace({idiom, key}, Miss{location, reason.str()});
}

void NearMisses::retract(StringRef idiom, Value key) {
  misses[{idiom, key}].reset();
}

void NearMisses::emitRemarks() const {
  for (const auto &[key, miss] : misses)
    if (miss)
      remark::missed(miss->location,
                     remark::RemarkOpts::name(key.first).category("mid-raise"))
          << remark::reason("{0}", miss->reason);
}

LogicalResult IdiomPattern::matchAndRewrite(Operation *last,
                                            PatternRewriter &rewriter) const {
  if (!isElementwise(last) || isa<arith::ExtFOp>(last) ||
      !getElementTypeOrSelf(last->getResult(0)).isFloat())
    return failure();
  FlatBuilder flat(rewriter, last->getLoc());
  Value raised = raise(last, flat);
  if (!raised)
    return failure();
  rewriter.replaceOp(last, flat.getLike(raised, last->getResult(0)));
  return success();
}

std::optional<std::string> IdiomPattern::findObstacle(Operation *last,
                                                      const Elements &input,
                                                      int64_t width) {
  if (width > kWidestRow)
    return llvm::formatv("its rows have {0} elements, and the kernel takes {1}",
                         width, kWidestRow);
  for (Type type : {input.getType(), getElementTypeOrSelf(last->getResult(0))})
    if (!mayBeHalf(last, type))
      return llvm::formatv(
          "it is in {0}, and the kernel is in f16; --precision=f16 allows that",
          type);
  return std::nullopt;
}

/// Going up from the results, an idiom is replaced before its parts are seen.
/// One sweep finds them all, so whether it converged is of no interest.
static void applyIdioms(func::FuncOp function, RewritePatternSet idioms) {
  (void)applyPatternsGreedily(
      function, std::move(idioms),
      GreedyRewriteConfig()
          .setUseTopDownTraversal(false)
          .setMaxIterations(1)
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled)
          .enableFolding(false)
          .enableConstantCSE(false));
}

namespace {
struct Raise : mid::impl::RaisePassBase<Raise> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isEntry(function))
      return;
    NearMisses misses;
    RewritePatternSet gemms(&getContext()), idioms(&getContext());
    populateGemmPatterns(gemms, misses);
    populateLayerNormPatterns(idioms, misses);
    populateSoftmaxPatterns(idioms, misses);
    populateActivationPatterns(idioms, misses);

    walkAndApplyPatterns(function, std::move(gemms));
    applyIdioms(function, std::move(idioms));
    misses.emitRemarks();
  }
};

struct RaiseNarrowed : mid::impl::RaiseNarrowedPassBase<RaiseNarrowed> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    NearMisses misses;
    RewritePatternSet idioms(&getContext()), products(&getContext());
    populateRmsNormPatterns(idioms, misses);
    populateGatePatterns(idioms, misses);
    populateProductPatterns(products, misses);
    applyIdioms(getOperation(), std::move(idioms));
    applyIdioms(getOperation(), std::move(products));
    misses.emitRemarks();
  }
};
} // namespace
