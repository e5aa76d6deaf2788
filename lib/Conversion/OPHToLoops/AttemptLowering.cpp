//===- AttemptLowering.cpp - Builds what a layer does in one attempt ------===//

#include "LoopBuilder.h"
#include "tile/Dialect/OPH/Transforms/Analysis.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tile::oph;

using arith::CmpIPredicate;

namespace {

class AttemptLowering {
public:
  AttemptLowering(LoopBuilder &builder, LayerOp layer,
                  function_ref<Attempt()> decode)
      : builder(builder), layer(layer), decode(decode), attempt(decode()),
        branches(layer), ranges(layer) {
    values.map(layer.getCoin(), attempt.coin);
  }

  /// Values are built when an effect first needs them, and effects without a
  /// condition come first. Few values are then alive at once.
  void run() {
    for (JournalOp op : layer.getOps<JournalOp>())
      lowerOnce(op);
    lowerAll(nullptr);

    SetVector<Value> conditions;
    for (Operation &op : *layer.getBody())
      if (Value condition = getCondition(&op))
        conditions.insert(condition);
    for (Value condition : conditions)
      builder.buildRareIf(values.lookup(condition), [&] {
        attempt = decode();
        lowerAll(condition);
      });
  }

private:
  /// Lowers the ops that belong under `condition`, the effects first.
  void lowerAll(Value condition) {
    for (bool effects : {true, false})
      for (Operation &op : *layer.getBody())
        if ((op.getNumResults() == 0) == effects &&
            branches.getConditionOf(&op) == condition)
          lowerOnce(&op);
  }

  void lowerOnce(Operation *op) {
    if (!lowered.insert(op).second)
      return;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp())
        lowerOnce(source);
    if (auto write = dyn_cast<WriteOp>(op))
      for (ReadOp read : layer.getOps<ReadOp>())
        if (read.getField() == write.getField())
          lowerOnce(read);
    builder.setLoc(op->getLoc());
    TypeSwitch<Operation *>(op)
        .Case<OnScreenOp, RecordingOp, LookupOp, ReadOp, WriteOp, AddOp,
              TallyOp, EmitOp, JournalOp, RequireOp>(
            [&](auto concrete) { lower(concrete); })
        .Case<EndsOp, FacesOp, CarriersOp, DepthOp>([](auto) {})
        .Default([&](Operation *) { builder.clone(*op, values); });
  }

  /// Returns how many ops of its kind precede `op`.
  template <typename Op>
  int64_t getRank(Op op) {
    auto all = layer.getOps<Op>();
    return std::distance(all.begin(), llvm::find(all, op));
  }

  Site getCarrier(int end) {
    return {attempt.ends[end].record, builder.getIndex(0)};
  }

  /// Returns each of the seam's carriers once.
  SmallVector<Site, 2> getDistinctCarriers() {
    if (attempt.isOnScreen)
      return {getCarrier(0), getCarrier(1)};
    return {getCarrier(0)};
  }

  Site getSite(Value site) {
    auto result = dyn_cast<OpResult>(site);
    if (!result)
      return attempt.seam;
    unsigned side = result.getResultNumber();
    if (isa<CarriersOp>(result.getOwner()))
      return getCarrier(side);
    return (isa<EndsOp>(result.getOwner()) ? attempt.ends
                                           : attempt.faces)[side];
  }

  void lower(OnScreenOp op) {
    Value isOnScreen = arith::ConstantOp::create(
        builder, builder.getBoolAttr(attempt.isOnScreen));
    values.map(op.getResult(), isOnScreen);
  }

  void lower(RecordingOp op) {
    values.map(op.getResult(),
               builder.compare(CmpIPredicate::ne, builder.recording, 0));
  }

  void lower(LookupOp op) {
    int64_t size = op.getTable().size();
    unsigned width = std::max(8U, op.getType().getIntOrFloatBitWidth());
    SmallVector<APInt> entries;
    for (int64_t i = 0; i < size; ++i)
      entries.push_back(op.getEntry(i).zext(width));
    Value table = builder.getTable(DenseElementsAttr::get(
        RankedTensorType::get({size}, builder.getIntegerType(width)), entries));
    Value index = builder.castUnsigned(values.lookup(op.getIndex()),
                                       builder.getIndexType());
    if (ranges.get(op.getIndex()).umax().uge(size))
      index = builder.apply<arith::MinUIOp>(index, size - 1);
    Value entry = builder.load(table, index);
    values.map(op.getResult(), builder.castUnsigned(entry, op.getType()));
  }

  void lower(ReadOp op) {
    for (auto [site, value] : llvm::zip(op.getSites(), op.getValues()))
      values.map(value, builder.read(getAccessedField(op), getSite(site)));
  }

  void lower(WriteOp op) {
    for (auto [site, value] : llvm::zip(op.getSites(), op.getValues()))
      builder.write(getAccessedField(op), getSite(site), values.lookup(value));
  }

  void lower(AddOp op) {
    FieldOp field = getAccessedField(op);
    for (Site carrier : getDistinctCarriers())
      builder.write(field, carrier,
                    arith::AddIOp::create(builder, builder.read(field, carrier),
                                          values.lookup(op.getAmount())));
  }

  void lower(TallyOp op) {
    const std::vector<std::string> &names = builder.loop.tallies;
    int64_t index = llvm::find(names, op.getName()) - names.begin();
    builder.addTo(
        builder.widen(values.lookup(op.getAmount()), builder.getI64Type()),
        builder.getResult(LoopInterface::kFirstTallyResult + index,
                          op.getCondition() != nullptr));
  }

  /// Writes `words` after `length` words of rows, without counting them, and
  /// returns the index that follows them.
  Value writeRow(const EventLayout &event, Value length,
                 ArrayRef<Value> words) {
    Value used = builder.load(length);
    Value start = builder.castUnsigned(used, builder.getIndexType());
    int64_t offset = event.firstWord;
    for (Value word : words)
      builder.store(word, builder.rows,
                    builder.apply<arith::AddIOp>(start, offset++));
    return builder.apply<arith::AddIOp>(start, offset);
  }

  void countRow(const EventLayout &event, Value length, Value isKept) {
    Value kept = builder.castUnsigned(isKept, builder.getI64Type());
    builder.addTo(builder.apply<arith::MulIOp>(kept, event.rowWords), length);
  }

  void lower(EmitOp op) {
    const EventLayout &event = builder.loop.events[getRank(op)];
    Value length =
        builder.getResult(event.result, op.getCondition() != nullptr);
    Type i32 = builder.getI32Type();
    SmallVector<Value> words = {builder.castUnsigned(attempt.position, i32)};
    for (Value value : op.getValues())
      words.push_back(builder.widen(values.lookup(value), i32));
    writeRow(event, length, words);
    countRow(event, length,
             arith::ConstantOp::create(builder, builder.getBoolAttr(true)));
  }

  /// A carrier changes its band too often and too randomly for a branch, so the
  /// row is always written, and counted only if it is needed.
  void lower(JournalOp op) {
    const EventLayout &journal = *builder.loop.journal;
    Value length = builder.getResult(journal.result, /*isRare=*/false);
    FieldOp field = getAccessedField(op);
    Type i32 = builder.getI32Type();
    Value slot = arith::SubIOp::create(builder, values.lookup(op.getDepth()),
                                       builder.firstDepth);
    slot = builder.apply<arith::MinUIOp>(slot, kBandTableSize - 1);
    Value band = builder.load(
        builder.bands, builder.castUnsigned(slot, builder.getIndexType()));
    for (Site carrier : getDistinctCarriers()) {
      Value oldBand = builder.read(field, carrier);
      SmallVector<Value> header = {builder.castUnsigned(carrier.record, i32),
                                   oldBand, band};
      Value next = writeRow(journal, length, header);
      if (int64_t words = journal.rowWords - header.size()) {
        Value saved = vector::LoadOp::create(
            builder, VectorType::get({words}, i32),
            builder.view(builder.loop.hot, carrier.record, 0, words, i32),
            builder.getIndex(0));
        vector::StoreOp::create(builder, saved, builder.rows, next);
      }
      countRow(
          journal, length,
          arith::CmpIOp::create(builder, CmpIPredicate::ne, oldBand, band));
      builder.write(field, carrier, band);
    }
  }

  void lower(RequireOp op) {
    Value fails =
        builder.compare(CmpIPredicate::eq, values.lookup(op.getHolds()), 0);
    builder.buildRareIf(fails, [&] {
      auto getSlot = [&](int index) {
        return builder.getResult(index, /*isRare=*/true);
      };
      Value fault = getSlot(LoopInterface::kFaultResult);
      builder.buildRareIf(
          builder.compare(CmpIPredicate::eq, builder.load(fault), 0), [&] {
            builder.store(
                arith::ConstantIntOp::create(builder, 1 + getRank(op), 64),
                fault);
            builder.store(
                builder.castUnsigned(attempt.position, builder.getI64Type()),
                getSlot(LoopInterface::kFaultPositionResult));
          });
    });
  }

  LoopBuilder &builder;
  LayerOp layer;
  function_ref<Attempt()> decode;
  Attempt attempt;
  Branches branches;
  ValueRanges ranges;
  DenseSet<Operation *> lowered;
  IRMapping values;
};

} // namespace

void tile::oph::lowerAttempt(LoopBuilder &builder, LayerOp layer,
                             function_ref<Attempt()> decode) {
  Location location = builder.getLoc();
  AttemptLowering(builder, layer, decode).run();
  builder.setLoc(location);
}
