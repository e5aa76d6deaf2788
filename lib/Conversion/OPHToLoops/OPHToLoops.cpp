//===- OPHToLoops.cpp - From a law to its attempt loop --------------------===//

#include "tile/Conversion/OPHToLoops/OPHToLoops.h"

#include "LoopBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace tile {
#define GEN_PASS_DEF_CONVERTOPHTOLOOPSPASS
#include "tile/Conversion/OPHToLoops/Passes.h.inc"
} // namespace tile

using namespace mlir;
using namespace tile::oph;

/// How far ahead the loop prefetches, in attempts and in attempts on glue
/// seams. One attempt in 21 is on a glue seam.
constexpr int64_t lookahead = 32;
constexpr int64_t glueLookahead = 4;

namespace {

/// Builds the loop over a chunk of attempts.
class ChunkLowering {
public:
  ChunkLowering(LoopBuilder &builder, LayerOp layer)
      : builder(builder), layer(layer), sizes(builder.sizes),
        indexType(builder.getIndexType()) {}

  /// Runs of internal attempts are an inner loop of their own, which then has
  /// the registers to itself.
  void run() {
    Type i32 = builder.getI32Type();
    carriers = makeArray(kMaxChunk + lookahead, i32);
    tableRows = makeArray(kMaxChunk, builder.getI8Type());
    gluePositions = makeArray(kMaxChunk + 1, i32);
    Value runStart = builder.makeVariable(indexType);
    listGlueAttempts();
    splitAttempts();

    Value numRuns = builder.apply<arith::AddIOp>(numGlue, 1);
    buildLoop(builder.getIndex(0), numRuns, [&](Value run) {
      Value runEnd = loadIndex(gluePositions, run);
      buildLoop(builder.load(runStart), runEnd, [&](Value position) {
        prefetchCarrier(position);
        lowerAttempt(builder, layer, [&] { return decodeInternal(position); });
      });
      builder.store(builder.apply<arith::AddIOp>(runEnd, 1), runStart);
      Value isLast = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                           run, numGlue);
      builder.buildRareIf(
          isLast, [] {},
          [&] {
            prefetchCarrier(runEnd);
            prefetchGlue(run);
            lowerAttempt(builder, layer, [&] { return decodeGlue(runEnd); });
          });
    });
    builder.storeResults();
  }

private:
  void buildLoop(Value begin, Value end, function_ref<void(Value)> buildBody) {
    auto loop = scf::ForOp::create(builder, begin, end, builder.getIndex(1));
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(loop.getBody());
    buildBody(loop.getInductionVar());
  }

  void forEachAttempt(function_ref<void(Value, Value)> buildBody) {
    buildLoop(builder.getIndex(0), builder.count, [&](Value position) {
      buildBody(position, builder.load(builder.attempts, position));
    });
  }

  Value loadIndex(Value memory, ValueRange indices) {
    return builder.castUnsigned(builder.load(memory, indices), indexType);
  }

  Value makeArray(int64_t size, Type type) {
    return memref::AllocaOp::create(builder, MemRefType::get({size}, type));
  }

  Value getGlueSeam(Value position) {
    Value seam =
        builder.apply<arith::ShRUIOp>(loadIndex(builder.attempts, position), 1);
    return builder.apply<arith::SubIOp>(seam, sizes.internalSeams);
  }

  /// Splits a number into a carrier and one of its `count` elements.
  Site split(Value number, int64_t count) {
    return {builder.castUnsigned(builder.apply<arith::DivUIOp>(number, count),
                                 indexType),
            builder.castUnsigned(builder.apply<arith::RemUIOp>(number, count),
                                 indexType)};
  }

  /// Finds each attempt's carrier and row of the seam table, in a loop that
  /// LLVM vectorizes. A glue seam gets the last carrier, to prefetch in vain.
  void splitAttempts() {
    Type i32 = builder.getI32Type(), i8 = builder.getI8Type();

    forEachAttempt([&](Value position, Value word) {
      Value carrier = builder.apply<arith::MinUIOp>(
          builder.apply<arith::DivUIOp>(word, kSeamTableRows),
          sizes.carriers - 1);
      Value row = arith::SubIOp::create(
          builder, word, builder.apply<arith::MulIOp>(carrier, kSeamTableRows));

      builder.store(carrier, carriers, position);
      builder.store(builder.castUnsigned(row, i8), tableRows, position);
    });
    Value padding = arith::ConstantOp::create(
        builder, builder.getZeroAttr(VectorType::get({lookahead}, i32)));
    vector::StoreOp::create(builder, padding, carriers, builder.count);
  }

  /// Lists the positions of the attempts on glue seams, without a branch, and
  /// then the chunk's end.
  void listGlueAttempts() {
    Value length = builder.makeVariable(indexType);
    auto writeNext = [&](Value position) {
      builder.store(builder.castUnsigned(position, builder.getI32Type()),
                    gluePositions, builder.load(length));
    };
    forEachAttempt([&](Value position, Value word) {
      writeNext(position);
      Value isGlue = builder.compare(arith::CmpIPredicate::uge, word,
                                     2 * sizes.internalSeams);
      builder.addTo(builder.castUnsigned(isGlue, indexType), length);
    });
    writeNext(builder.count);
    numGlue = builder.load(length);
  }

  void prefetchCarrier(Value position) {
    builder.prefetch(
        builder.loop.hot,
        loadIndex(carriers, builder.apply<arith::AddIOp>(position, lookahead)));
  }

  /// A glue seam's sites are known only after a load of their own, so they are
  /// prefetched in two stages.
  void prefetchGlue(Value index) {
    auto getAhead = [&](int64_t distance) {
      Value ahead = arith::MinUIOp::create(
          builder, builder.apply<arith::AddIOp>(index, distance),
          builder.apply<arith::SubIOp>(numGlue, 1));
      return loadIndex(gluePositions, ahead);
    };
    memref::PrefetchOp::create(
        builder, builder.glue,
        ValueRange{getGlueSeam(getAhead(2 * glueLookahead)),
                   builder.getIndex(0)},
        /*isWrite=*/false, /*localityHint=*/3, /*isDataCache=*/true);

    Attempt near = decodeGlue(getAhead(glueLookahead));
    for (int side : {0, 1}) {
      builder.prefetch(builder.loop.hot, near.ends[side].record);
      builder.prefetch(builder.loop.plaquettes, near.faces[side].record);
    }
    builder.prefetch(builder.loop.glueSeams, near.seam.record);
  }

  Attempt decodeGlue(Value position) {
    Value word = builder.load(builder.attempts, position);
    Value seam = getGlueSeam(position);
    auto getSite = [&](int64_t column) {
      return builder.load(builder.glue, {seam, builder.getIndex(column)});
    };
    return {/*isOnScreen=*/true,
            position,
            builder.castUnsigned(builder.apply<arith::AndIOp>(word, 1),
                                 builder.getI8Type()),
            {seam},
            {split(getSite(0), kPortsPerCarrier),
             split(getSite(1), kPortsPerCarrier)},
            {Site{builder.castUnsigned(getSite(2), indexType)},
             Site{builder.castUnsigned(getSite(3), indexType)}}};
  }

  Attempt decodeInternal(Value position) {
    SmallVector<int8_t> entries;
    for (auto [seam, sites] : llvm::enumerate(kTemplateSeams))
      for (int coin : {0, 1})
        llvm::append_values(entries, sites.a, sites.b, sites.plus, sites.minus,
                            seam, coin, 0, 0);
    Value table = builder.getTable(DenseElementsAttr::get(
        RankedTensorType::get({kSeamTableRows, kSeamTableColumns},
                              builder.getI8Type()),
        ArrayRef(entries)));
    Value carrier = loadIndex(carriers, position);
    Value row = loadIndex(tableRows, position);
    auto getSite = [&](int64_t column) {
      return Site{carrier, loadIndex(table, {row, builder.getIndex(column)})};
    };
    return {/*isOnScreen=*/false,
            position,
            builder.load(table, {row, builder.getIndex(5)}),
            getSite(4),
            {getSite(0), getSite(1)},
            {getSite(2), getSite(3)}};
  }

  LoopBuilder &builder;
  LayerOp layer;
  const Sizes &sizes;
  Type indexType;
  Value carriers, tableRows, gluePositions, numGlue;
};

struct ConvertOPHToLoops
    : tile::impl::ConvertOPHToLoopsPassBase<ConvertOPHToLoops> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp law = getOperation();
    if (level > kMaxLevel) {
      emitError(law.getLoc(), "the level must be at most ") << kMaxLevel;
      return signalPassFailure();
    }
    Sizes sizes(level);
    FailureOr<LoopInterface> loop = getLoopInterface(law, sizes);
    if (failed(loop))
      return signalPassFailure();

    LoopBuilder builder(law, *loop, sizes);
    ChunkLowering(builder, *getFusedLayer(law)).run();
    for (Operation &op : llvm::make_early_inc_range(*law.getBody()))
      if (isa<FieldOp, LayerOp>(op))
        op.erase();
  }
};

} // namespace
