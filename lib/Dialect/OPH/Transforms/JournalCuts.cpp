//===- JournalCuts.cpp - Keeps the history that open cuts need ------------===//

#include "tile/Dialect/OPH/IR/OPHOps.h"
#include "tile/Dialect/OPH/Transforms/Passes.h"

#include "mlir/IR/PatternMatch.h"

namespace tile::oph {
#define GEN_PASS_DEF_JOURNALCUTSPASS
#include "tile/Dialect/OPH/Transforms/Passes.h.inc"
} // namespace tile::oph

using namespace mlir;
using namespace tile::oph;

namespace {

struct JournalCuts : tile::oph::impl::JournalCutsPassBase<JournalCuts> {
  void runOnOperation() override {
    ModuleOp law = getOperation();
    if (llvm::none_of(law.getOps<FieldOp>(),
                      [](FieldOp field) { return field.getInCuts(); }))
      return;
    DepthOp depth;
    law.walk([&](DepthOp op) { depth = op; });
    if (!depth) {
      emitError(law.getLoc(), "a law with fields in cuts needs an oph.depth");
      return signalPassFailure();
    }

    IRRewriter rewriter(&getContext());
    auto band = FieldOp::create(
        rewriter, depth.getLoc(), "band", Domain::Carriers,
        rewriter.getI32Type(), /*bound=*/nullptr, /*in_cuts=*/false,
        /*offset=*/nullptr, /*cold=*/false, /*bits=*/nullptr,
        /*screen_offset=*/nullptr);
    SymbolTable(law).insert(band, depth->getParentOp()->getIterator());
    rewriter.setInsertionPoint(depth);
    rewriter.replaceOpWithNewOp<JournalOp>(depth, band.getName(),
                                           depth.getDepth());
  }
};

} // namespace
