//===- Encode.cpp - Turns timed rows into words ---------------------------===//

#include "tile/Dialect/C600/IR/C600Ops.h"
#include "tile/Dialect/C600/Transforms/Passes.h"

#include "mlir/IR/Threading.h"

namespace tile::c600 {
#define GEN_PASS_DEF_ENCODEPASS
#include "tile/Dialect/C600/Transforms/Passes.h.inc"
} // namespace tile::c600

using namespace mlir;
using namespace tile;
using namespace tile::c600;

/// The phases that `tile` enters without setting m6.
static DenseSet<Attribute> findPhasesWithoutM6(TileOp tile) {
  DenseSet<Attribute> phases;
  for (ProgramOp program : tile.getOps<ProgramOp>())
    for (const Command &command : *program.getCommands())
      if (command.kind == Command::Kind::Exchange && command.pointers.empty())
        phases.insert(program.getSymbol(command));
  return phases;
}

static LogicalResult encodeRows(TileOp tile) {
  DenseSet<Attribute> withoutM6 = findPhasesWithoutM6(tile);
  for (TimedRowOp op : llvm::make_early_inc_range(tile.getOps<TimedRowOp>())) {
    TimedRow row = *op.getEvents();
    if (withoutM6.contains(op.getPhaseAttr()) &&
        std::ranges::any_of(row.baseWrites, &TimedBaseWrite::fromM6))
      return op.emitOpError("reads m6, which the program does not set");
    // Only the program knows m6, and no instruction word depends on its value.
    row.m6.emplace();
    llvm::Expected<BuiltRow> built = buildRow(row);
    if (!built)
      return op.emitOpError()
             << "cannot be encoded: " << toString(built.takeError());
    OpBuilder builder(op);
    EncodedRowOp::create(builder, op.getLoc(), op.getPhaseAttr(),
                         encodeRow(built->instructions));
    op.erase();
  }
  return success();
}

namespace {
struct EncodePass : c600::impl::EncodePassBase<EncodePass> {
  void runOnOperation() override {
    auto tiles = llvm::to_vector(getOperation().getOps<TileOp>());
    if (failed(failableParallelForEach(&getContext(), tiles, encodeRows)))
      signalPassFailure();
  }
};
} // namespace
