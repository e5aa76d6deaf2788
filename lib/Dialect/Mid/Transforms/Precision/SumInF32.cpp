//===- SumInF32.cpp - Carries sums, means and norms in F32 ----------------===//

#include "Rewrites.h"

#include "tile/Dialect/Mid/Transforms/HalfSums.h"
#include "tile/Dialect/Mid/Transforms/Narrowing.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace tile::mid {
#define GEN_PASS_DEF_SUMINF32PASS
#include "tile/Dialect/Mid/Transforms/Narrowing.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile::mid;

namespace {
struct SumInF32 : tile::mid::impl::SumInF32PassBase<SumInF32> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    RewritePatternSet variances(&getContext());
    populateVariancePatterns(variances);
    walkAndApplyPatterns(getOperation(), std::move(variances));
    widenHalfSums(getOperation());
  }
};
} // namespace
