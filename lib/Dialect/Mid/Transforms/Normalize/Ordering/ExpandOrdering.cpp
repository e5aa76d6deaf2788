//===- ExpandOrdering.cpp - The pass mid-expand-ordering ------------------===//

#include "Expansions.h"

#include "tile/Dialect/Mid/Transforms/Ordering.h"

#include "llvm/ADT/TypeSwitch.h"

namespace tile::mid {
#define GEN_PASS_DEF_EXPANDORDERINGPASS
#include "tile/Dialect/Mid/Transforms/Ordering.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

template <typename Op>
static WalkResult replace(Op op) {
  IRRewriter rewriter(op);
  LineBuilder flat(rewriter, op.getLoc());
  FailureOr<Values> expanded = expand(flat, op);
  if (failed(expanded))
    return WalkResult::interrupt();
  for (auto [result, value] : llvm::zip_equal(op->getResults(), *expanded))
    if (value)
      rewriter.replaceAllUsesWith(result,
                                  flat.reshape(value, getShapeOf(result)));
  rewriter.eraseOp(op);
  return WalkResult::advance();
}

namespace {
struct ExpandOrdering : mid::impl::ExpandOrderingPassBase<ExpandOrdering> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    WalkResult walk = getOperation().walk([](Operation *op) {
      return TypeSwitch<Operation *, WalkResult>(op)
          .Case<ScanOp, ScatterOp, SortOp>(
              [](auto known) { return replace(known); })
          .Default(WalkResult::advance());
    });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
