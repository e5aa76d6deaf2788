//===- ForwardState.cpp - Drops needless loads and stores -----------------===//

#include "tile/Dialect/Mid/Transforms/StatePasses.h"

#include "tile/Dialect/Mid/IR/FlatBuilder.h"
#include "tile/Dialect/Mid/IR/MidStateOps.h"

namespace tile::mid {
#define GEN_PASS_DEF_FORWARDSTATEPASS
#include "tile/Dialect/Mid/Transforms/StatePasses.h.inc"
} // namespace tile::mid

using namespace mlir;
using namespace tile;
using namespace tile::mid;

static void forward(Block &block) {
  // For each global: what it holds, and the store that nothing has read yet.
  DenseMap<Attribute, Value> held;
  DenseMap<Attribute, StoreOp> unread;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (!isa<LoadOp, StoreOp>(op) ||
        cast<StateAccess>(op).getGlobals().size() != 1) {
      for (Attribute global : getWrittenGlobals(&op))
        held.erase(global);
      for (Attribute global : getAccessedGlobals(&op))
        unread.erase(global);
      continue;
    }
    Attribute global = cast<StateAccess>(op).getGlobals()[0];
    Value &known = held[global];
    IRRewriter rewriter(&op);
    if (auto load = dyn_cast<LoadOp>(op)) {
      if (known)
        rewriter.replaceOp(
            load, FlatBuilder(rewriter, load.getLoc()).getLike(known, load));
      else
        known = load;
      continue;
    }
    auto store = cast<StoreOp>(op);
    if (known && skipReshapes(known) == skipReshapes(store.getValue())) {
      rewriter.eraseOp(store);
      continue;
    }
    known = store.getValue();
    if (StoreOp earlier = std::exchange(unread[global], store))
      rewriter.eraseOp(earlier);
  }
}

namespace {
struct ForwardStatePass : mid::impl::ForwardStatePassBase<ForwardStatePass> {
  void runOnOperation() override {
    if (!isEntry(getOperation()))
      return;
    SetVector<Block *> blocks;
    getOperation().walk([&](StateAccess op) { blocks.insert(op->getBlock()); });
    for (Block *block : blocks)
      forward(*block);
  }
};
} // namespace
