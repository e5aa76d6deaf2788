//===- LoopInterface.cpp - How a run calls a compiled law -----------------===//

#include "LoopBuilder.h"
#include "tile/Conversion/OPHToLoops/OPHToLoops.h"
#include "tile/Dialect/OPH/Transforms/Analysis.h"
#include "tile/Support/IR/Locations.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tile::oph;

static LogicalResult verifyReadyToLower(ModuleOp law, LayerOp layer) {
  for (FieldOp field : law.getOps<FieldOp>()) {
    bool onScreen = field.isOnPlaquettes() || field.isOnGlueSeams();
    if ((field.getElementsPerCarrier() > 0 && !field.getOffset()) ||
        (onScreen && !field.getScreenOffset()) ||
        (field.getInCuts() && field.getCold()))
      return field.emitOpError("has no place; run oph-pack-fields first");
  }
  bool hasJournal = false;
  for (Operation &op : *layer.getBody()) {
    if (isa<OptionOp, CostOp>(op))
      return op.emitOpError("has no value; run oph-specialize first");
    if (isa<UseOp, ExportOp>(op))
      return op.emitOpError("is not resolved; run oph-fuse-layers first");
    if (isa<JournalOp>(op) && std::exchange(hasJournal, true))
      return op.emitOpError("is the law's second journal");
  }
  return success();
}

/// Rounds up a record that is prefetched, so that it spans the fewest lines.
static int64_t alignToLines(int64_t bytes) {
  return bytes <= kCacheLineBytes ? llvm::PowerOf2Ceil(bytes)
                                  : llvm::alignTo(bytes, kCacheLineBytes);
}

/// Returns the offset of `bytes` more bytes of a memory that has `size` so far.
static int64_t reserve(int64_t &size, int64_t bytes) {
  return std::exchange(size, size + llvm::alignTo(bytes, kCacheLineBytes));
}

static void layOutRecords(ModuleOp law, const Sizes &sizes,
                          LoopInterface &loop) {
  auto extend = [](RecordArray &array, int64_t end) {
    array.stride = std::max(array.stride, end);
  };
  for (FieldOp field : law.getOps<FieldOp>()) {
    if (field.getElementsPerCarrier() > 0)
      extend(field.getCold() ? loop.cold : loop.hot,
             *field.getOffset() + field.getBytesPerCarrier());
    if (field.isOnPlaquettes() || field.isOnGlueSeams())
      extend(field.isOnPlaquettes() ? loop.plaquettes : loop.glueSeams,
             *field.getScreenOffset() + field.getElementBytes());
  }
  loop.hot.stride = alignToLines(std::max<int64_t>(loop.hot.stride, 4));
  loop.cold.stride = llvm::alignTo(loop.cold.stride, 8);
  loop.plaquettes.stride = alignToLines(loop.plaquettes.stride);
  loop.glueSeams.stride = alignToLines(loop.glueSeams.stride);
  for (auto [array, count] : {std::pair(&loop.hot, sizes.carriers),
                              std::pair(&loop.cold, sizes.carriers),
                              std::pair(&loop.plaquettes, sizes.plaquettes),
                              std::pair(&loop.glueSeams, sizes.glueSeams)})
    array->base = reserve(loop.stateBytes, array->stride * count);
}

static FieldLayout layOutField(FieldOp field, const Sizes &sizes,
                               const LoopInterface &loop) {
  FieldLayout layout;
  layout.name = field.getName();
  layout.bound = field.getBound();
  layout.elementBytes = field.getElementBytes();
  layout.perCarrier = field.getElementsPerCarrier();
  if (layout.perCarrier > 0) {
    layout.carriers = field.getCold() ? loop.cold : loop.hot;
    layout.offset = *field.getOffset();
    layout.bits = field.getBits().value_or(0);
  }
  layout.screenOffset = field.getScreenOffset().value_or(0);
  if (field.isOnPlaquettes()) {
    layout.perCarrier = kFacesPerCarrier;
    layout.screenElements = sizes.plaquettes;
    layout.screen = loop.plaquettes;
  } else if (field.isOnGlueSeams()) {
    layout.perCarrier = kSeamsPerCarrier;
    layout.screenElements = sizes.glueSeams;
    layout.screen = loop.glueSeams;
  }
  return layout;
}

static EventLayout reserveRows(LoopInterface &loop, int rowWords,
                               int64_t maxRows) {
  EventLayout event;
  event.firstWord = loop.rowWords;
  event.rowWords = rowWords;
  event.result = loop.numResults++;
  loop.rowWords += rowWords * maxRows;
  return event;
}

static int getJournalWords(ModuleOp law) {
  unsigned end = 0;
  for (FieldOp field : law.getOps<FieldOp>())
    if (field.getInCuts())
      end = std::max(end, *field.getOffset() + field.getBytesPerCarrier());
  return llvm::divideCeil(sizeof(JournalHeader) + end, sizeof(int32_t));
}

FailureOr<LoopInterface> tile::oph::getLoopInterface(ModuleOp law,
                                                     const Sizes &sizes) {
  FailureOr<LayerOp> layer = getFusedLayer(law);
  if (failed(layer) || failed(verifyReadyToLower(law, *layer)))
    return failure();

  LoopInterface loop;

  for (RequireOp op : layer->getOps<RequireOp>())
    loop.faults.push_back(tile::addPlace(op.getLoc(), op.getMessage()));
  for (TallyOp op : layer->getOps<TallyOp>())
    if (!llvm::is_contained(loop.tallies, op.getName()))
      loop.tallies.push_back(op.getName().str());

  loop.numResults = LoopInterface::kFirstTallyResult + loop.tallies.size();
  for (EmitOp op : layer->getOps<EmitOp>()) {
    EventLayout event = reserveRows(loop, 1 + op.getValues().size(), kMaxChunk);
    event.name = op.getName();
    for (StringRef column : op.getColumns().getAsValueRange<StringAttr>())
      event.columns.push_back(column.str());
    loop.events.push_back(std::move(event));
  }
  for (JournalOp op : layer->getOps<JournalOp>()) {
    // An attempt on a glue seam can journal two carriers.
    loop.journal = reserveRows(loop, getJournalWords(law), 2 * kMaxChunk);
    loop.bandField = op.getField();
  }

  loop.ordersByPlaquette = ordersByPlaquette(*layer);

  loop.results = reserve(loop.scratchBytes, loop.numResults * sizeof(int64_t));
  loop.tables = reserve(loop.scratchBytes, kSeamTableRows * kSeamTableColumns);
  for (LookupOp op : layer->getOps<LookupOp>())
    reserve(loop.scratchBytes, op.getTable().size() * sizeof(int64_t));
  loop.rows = reserve(loop.scratchBytes, loop.rowWords * sizeof(int32_t));

  // The bands come first, where a 32-bit offset reaches them.
  loop.bands = reserve(loop.stateBytes,
                       loop.journal ? kBandTableSize * sizeof(int32_t) : 0);
  // Records of two lines then start where the processor pairs lines.
  loop.stateBytes = llvm::alignTo(loop.stateBytes, 2 * kCacheLineBytes);
  layOutRecords(law, sizes, loop);
  for (FieldOp field : law.getOps<FieldOp>())
    loop.fields.push_back(layOutField(field, sizes, loop));

  return loop;
}
