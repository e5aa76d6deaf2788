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
  AttemptLowering(LoopBuilder &builder, LayerOp layer, const Attempt &attempt)
      : builder(builder), layer(layer), attempt(attempt), branches(layer) {
    values.map(layer.getCoin(), attempt.coin);
    sites[layer.getSeam()] = attempt.seam;
  }

  /// Every value is computed before the effects that could change it.
  void run() {
    lowerValues(nullptr);
    for (JournalOp op : layer.getOps<JournalOp>())
      lowerJournal(op);
    for (auto [index, op] : llvm::enumerate(layer.getOps<RequireOp>()))
      lowerRequire(op, index);

    SetVector<Value> conditions;
    for (Operation &op : *layer.getBody())
      if (Value condition = getCondition(&op))
        conditions.insert(condition);
    for (Value condition : conditions)
      builder.buildIf(values.lookup(condition), [&] {
        lowerValues(condition);
        lowerEffects(condition);
      });
    lowerEffects(nullptr);
  }

private:
  void lowerValues(Value condition) {
    for (Operation &op : *layer.getBody()) {
      if (op.getNumResults() == 0 || branches.getConditionOf(&op) != condition)
        continue;
      builder.setLoc(op.getLoc());
      TypeSwitch<Operation *>(&op)
          .Case<EndsOp, FacesOp, CarriersOp, OnScreenOp, RecordingOp, LookupOp,
                ReadOp>([&](auto concrete) { lower(concrete); })
          .Default([&](Operation *) { builder.clone(op, values); });
    }
  }

  void lowerEffects(Value condition) {
    for (Operation &op : *layer.getBody()) {
      if (getCondition(&op) != condition)
        continue;
      builder.setLoc(op.getLoc());
      TypeSwitch<Operation *>(&op).Case<WriteOp, AddOp, TallyOp, EmitOp>(
          [&](auto concrete) { lower(concrete); });
    }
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

  void mapSites(Operation *op, const std::array<Site, 2> &pair) {
    for (auto [result, site] : llvm::zip(op->getResults(), pair))
      sites[result] = site;
  }

  void lower(EndsOp op) { mapSites(op, attempt.ends); }
  void lower(FacesOp op) { mapSites(op, attempt.faces); }
  void lower(CarriersOp op) { mapSites(op, {getCarrier(0), getCarrier(1)}); }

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
    Value entry =
        builder.load(table, builder.apply<arith::MinUIOp>(index, size - 1));
    values.map(op.getResult(), builder.castUnsigned(entry, op.getType()));
  }

  void lower(ReadOp op) {
    for (auto [site, value] : llvm::zip(op.getSites(), op.getValues()))
      values.map(value, builder.read(getAccessedField(op), sites[site]));
  }

  void lower(WriteOp op) {
    for (auto [site, value] : llvm::zip(op.getSites(), op.getValues()))
      builder.write(getAccessedField(op), sites[site], values.lookup(value));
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
        builder.resultVariables[LoopInterface::kFirstTallyResult + index]);
  }

  /// Writes `words` at the end of an event's rows, without counting them, and
  /// returns the index that follows them.
  Value writeRow(const EventLayout &event, ArrayRef<Value> words) {
    Value used = builder.load(builder.resultVariables[event.result]);
    Value start = builder.castUnsigned(used, builder.getIndexType());
    int64_t offset = event.firstWord;
    for (Value word : words)
      builder.store(word, builder.rows,
                    builder.apply<arith::AddIOp>(start, offset++));
    return builder.apply<arith::AddIOp>(start, offset);
  }

  void countRow(const EventLayout &event, Value isKept) {
    Value kept = builder.castUnsigned(isKept, builder.getI64Type());
    builder.addTo(builder.apply<arith::MulIOp>(kept, event.rowWords),
                  builder.resultVariables[event.result]);
  }

  void lower(EmitOp op) {
    auto all = layer.getOps<EmitOp>();
    const EventLayout &event =
        builder.loop.events[std::distance(all.begin(), llvm::find(all, op))];
    Type i32 = builder.getI32Type();
    SmallVector<Value> words = {builder.castUnsigned(attempt.position, i32)};
    for (Value value : op.getValues())
      words.push_back(builder.widen(values.lookup(value), i32));
    writeRow(event, words);
    countRow(event,
             arith::ConstantOp::create(builder, builder.getBoolAttr(true)));
  }

  /// A carrier changes its band too often and too randomly for a branch, so the
  /// row is always written, and counted only if it is needed.
  void lowerJournal(JournalOp op) {
    builder.setLoc(op.getLoc());
    const EventLayout &journal = *builder.loop.journal;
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
      Value next = writeRow(journal, header);
      if (int64_t words = journal.rowWords - header.size()) {
        Value saved = vector::LoadOp::create(
            builder, VectorType::get({words}, i32),
            builder.view(builder.loop.hot, carrier.record, 0, words, i32),
            builder.getIndex(0));
        vector::StoreOp::create(builder, saved, builder.rows, next);
      }
      countRow(journal, arith::CmpIOp::create(builder, CmpIPredicate::ne,
                                              oldBand, band));
      builder.write(field, carrier, band);
    }
  }

  void lowerRequire(RequireOp op, int64_t index) {
    builder.setLoc(op.getLoc());
    Value fault = builder.resultVariables[LoopInterface::kFaultResult];
    Value fails =
        builder.compare(CmpIPredicate::eq, values.lookup(op.getHolds()), 0);
    builder.buildIf(fails, [&] {
      Value earlier = builder.load(fault);
      Value isFirst = builder.compare(CmpIPredicate::eq, earlier, 0);
      Value code = arith::ConstantIntOp::create(builder, 1 + index, 64);
      builder.store(arith::SelectOp::create(builder, isFirst, code, earlier),
                    fault);
    });
  }

  LoopBuilder &builder;
  LayerOp layer;
  const Attempt &attempt;
  Branches branches;
  IRMapping values;
  DenseMap<Value, Site> sites;
};

} // namespace

void tile::oph::lowerAttempt(LoopBuilder &builder, LayerOp layer,
                             const Attempt &attempt) {
  Location location = builder.getLoc();
  AttemptLowering(builder, layer, attempt).run();
  builder.setLoc(location);
}
