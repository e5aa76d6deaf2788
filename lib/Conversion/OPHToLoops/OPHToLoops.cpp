//===- OPHToLoops.cpp - From a law to its attempt loop --------------------===//

#include "tile/Conversion/OPHToLoops/OPHToLoops.h"

#include "LoopBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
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

  void run() {
    listGlueSeams();
    Value last = builder.apply<arith::SubIOp>(builder.count, 1);
    forEachAttempt([&](Value position, Value word) {
      prefetchCarrier(builder.load(builder.attempts,
                                   getAhead(position, lookahead, last)));
      builder.buildIf(
          isOnScreen(word),
          [&] {
            prefetchGlue();
            lowerAttempt(builder, layer, decodeGlue(position, word));
          },
          [&] { lowerAttempt(builder, layer, decodeInternal(position, word)); });
    });
    for (auto [index, variable] : llvm::enumerate(builder.resultVariables))
      builder.store(builder.load(variable), builder.results,
                    builder.getIndex(index));
  }

private:
  void forEachAttempt(function_ref<void(Value, Value)> buildBody) {
    Value zero = builder.getIndex(0), one = builder.getIndex(1);
    auto loop = scf::ForOp::create(builder, zero, builder.count, one);
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(loop.getBody());
    Value position = loop.getInductionVar();
    buildBody(position, builder.load(builder.attempts, position));
  }

  Value getAhead(Value position, int64_t distance, Value last) {
    return arith::MinUIOp::create(
        builder, builder.apply<arith::AddIOp>(position, distance), last);
  }

  Value isOnScreen(Value word) {
    return builder.compare(arith::CmpIPredicate::uge, word,
                           2 * sizes.internalSeams);
  }

  Value getGlueSeam(Value word) {
    return builder.apply<arith::SubIOp>(builder.apply<arith::ShRUIOp>(word, 1),
                                        sizes.internalSeams);
  }

  Value getCoin(Value word) {
    return builder.castUnsigned(builder.apply<arith::AndIOp>(word, 1),
                                builder.getI8Type());
  }

  /// Splits a number into a carrier and one of its `count` elements.
  Site split(Value number, int64_t count) {
    return {builder.castUnsigned(builder.apply<arith::DivUIOp>(number, count),
                                 indexType),
            builder.castUnsigned(builder.apply<arith::RemUIOp>(number, count),
                                 indexType)};
  }

  /// Collects the chunk's glue seams without a branch. Their sites are known
  /// only after a load of their own, so they are prefetched in two stages.
  void listGlueSeams() {
    glueList = memref::AllocaOp::create(
        builder, MemRefType::get({kMaxChunk}, builder.getI32Type()));
    gluePosition = builder.makeVariable(indexType);
    Value length = builder.makeVariable(indexType);
    forEachAttempt([&](Value, Value word) {
      builder.store(word, glueList, builder.load(length));
      builder.addTo(builder.castUnsigned(isOnScreen(word), indexType), length);
    });
    lastGlue = builder.apply<arith::SubIOp>(builder.load(length), 1);
  }

  void prefetchCarrier(Value word) {
    Value carrier = builder.apply<arith::DivUIOp>(word, 2 * kSeamsPerCarrier);
    carrier = builder.apply<arith::MinUIOp>(carrier, sizes.carriers - 1);
    builder.prefetch(builder.loop.hot, builder.castUnsigned(carrier, indexType));
  }

  void prefetchGlue() {
    Value position = builder.load(gluePosition);
    builder.addTo(builder.getIndex(1), gluePosition);
    auto loadAhead = [&](int64_t distance) {
      return builder.load(glueList, getAhead(position, distance, lastGlue));
    };
    Value far = builder.castUnsigned(getGlueSeam(loadAhead(2 * glueLookahead)),
                                     indexType);
    memref::PrefetchOp::create(
        builder, builder.glue, ValueRange{far, builder.getIndex(0)},
        /*isWrite=*/false, /*localityHint=*/3, /*isDataCache=*/true);

    Attempt near = decodeGlue(position, loadAhead(glueLookahead));
    builder.prefetch(builder.loop.glueSeams, near.seam.record);
    for (int side : {0, 1}) {
      builder.prefetch(builder.loop.hot, near.ends[side].record);
      builder.prefetch(builder.loop.plaquettes, near.faces[side].record);
    }
  }

  Attempt decodeGlue(Value position, Value word) {
    Value seam = builder.castUnsigned(getGlueSeam(word), indexType);
    auto getSite = [&](int64_t column) {
      return builder.load(builder.glue, {seam, builder.getIndex(column)});
    };
    return {/*isOnScreen=*/true,
            position,
            getCoin(word),
            {seam},
            {split(getSite(0), kPortsPerCarrier),
             split(getSite(1), kPortsPerCarrier)},
            {Site{builder.castUnsigned(getSite(2), indexType)},
             Site{builder.castUnsigned(getSite(3), indexType)}}};
  }

  Attempt decodeInternal(Value position, Value word) {
    SmallVector<int8_t> entries;
    for (auto [a, b, plus, minus] : kTemplateSeams)
      llvm::append_values(entries, a, b, plus, minus);
    Value table = builder.getTable(DenseElementsAttr::get(
        RankedTensorType::get({kSeamsPerCarrier, 4}, builder.getI8Type()),
        ArrayRef(entries)));
    Site seam = split(builder.apply<arith::ShRUIOp>(word, 1), kSeamsPerCarrier);
    auto getSite = [&](int64_t column) {
      Value element =
          builder.load(table, {seam.element, builder.getIndex(column)});
      return Site{seam.record, builder.castUnsigned(element, indexType)};
    };
    return {/*isOnScreen=*/false,
            position,
            getCoin(word),
            seam,
            {getSite(0), getSite(1)},
            {getSite(2), getSite(3)}};
  }

  LoopBuilder &builder;
  LayerOp layer;
  const Sizes &sizes;
  Type indexType;
  Value glueList, gluePosition, lastGlue;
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
