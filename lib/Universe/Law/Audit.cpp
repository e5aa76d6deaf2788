//===- Audit.cpp - Holds a law to what it reports -------------------------===//

#include "Audit.h"

#include "Contract.h"

#include "tile/Support/IR/Locations.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tile::oph;
using namespace tile::universe;

using arith::CmpIPredicate;

static WriteOp findWrite(LayerOp layer, StringRef field) {
  for (WriteOp write : layer.getOps<WriteOp>())
    if (write.getField() == field)
      return write;
  return nullptr;
}

static EmitOp findEvent(LayerOp layer, StringRef name) {
  for (EmitOp emit : layer.getOps<EmitOp>())
    if (emit.getName() == name)
      return emit;
  return nullptr;
}

static std::string describe(Location location) {
  return tile::describePlace(location).value_or("an unknown line");
}

namespace {

class Auditor {
public:
  Auditor(LayerOp layer, const LawOutputs &outputs)
      : layer(layer), builder(ImplicitLocOpBuilder::atBlockEnd(
                          layer.getLoc(), layer.getBody())),
        write(findWrite(layer, kLoadField)),
        tape(findEvent(layer, TapeRow::kName)),
        twist(findEvent(layer, TwistRow::kName)),
        record(findEvent(layer, RecordRow::kName)),
        ends(EndsOp::create(builder, layer.getSeam()).getResults()),
        faces(FacesOp::create(builder, layer.getSeam()).getResults()),
        onScreen(OnScreenOp::create(builder, layer.getSeam())),
        isTracked(outputs.internalTwists ? Value() : onScreen),
        before(read(kLoadField, ends, 8)), after(apply(write, before)),
        recorded(computeAsIfRecording()) {}

  /// The sums wrap, so that the check folds; the run's census catches the rest.
  void requireConservedLoad() {
    if (!write)
      return;
    builder.setLoc(write.getLoc());
    RequireOp::create(
        builder,
        compare(CmpIPredicate::eq,
                arith::AddIOp::create(builder, before[0], before[1]),
                arith::AddIOp::create(builder, after[0], after[1])),
        "this write changes the sum of the seam's two loads");
  }

  /// The first column of both events is the current.
  void requireTrueReports() {
    requireCurrent(tape, tape.getValues().front());
    requireCurrent(record,
                   recorded.lookupOrDefault(record.getValues().front()));
    if (Value condition = record.getCondition())
      RequireOp::create(builder, record.getLoc(),
                        recorded.lookupOrDefault(condition),
                        "an attempt is left out while oph.recording is true");
  }

  void requireWholeTapes() {
    if (!tape.getCondition())
      return;
    builder.setLoc(tape.getLoc());
    SmallVector<Value> watched =
        read(kWatchedField,
             CarriersOp::create(builder, layer.getSeam()).getResults(), 8);
    Value either = arith::OrIOp::create(builder, watched[0], watched[1]);
    Value isUnwatched = compare(CmpIPredicate::eq, either, getZero(either));
    RequireOp::create(
        builder,
        arith::OrIOp::create(builder, isUnwatched, tape.getCondition()),
        "an attempt on a @watched carrier is left off its tape");
  }

  /// Identities follow the event, and so must the field.
  void requireTrueTwists() {
    builder.setLoc(twist.getLoc());
    // Only the closed loop has no such event.
    StringRef field =
        findEvent(layer, ReleaseRow::kName) ? kClassField : kChargeField;
    SmallVector<Value> classes = read(field, faces, 8);
    for (auto [earlier, written, column] :
         llvm::zip_first(classes, apply(findWrite(layer, field), classes),
                         twist.getValues())) {
      Value reported = choose(twist.getCondition(), resize(column, 8), earlier);
      reported = choose(isTracked, reported, written);
      RequireOp::create(builder, compare(CmpIPredicate::eq, reported, written),
                        "the event \"twist\" does not report just what is "
                        "written to @" +
                            field.str() + "; mend it, or pass --no-track");
    }
  }

  /// An attempt must be deeper than all before it on its ports and plaquettes.
  /// The least of @port_depth then tells which cuts are complete.
  void requireGrowingDepth(bool readsTwists) {
    for (DepthOp op : llvm::to_vector(layer.getOps<DepthOp>())) {
      builder.setLoc(op.getLoc());
      Value depth = op.getDepth();
      SmallVector<Value> ports = read(kPortDepthField, ends, 32);
      SmallVector<Value> plaquettes = read(kPlaquetteDepthField, faces, 32);
      auto max = [&](Value left, Value right) -> Value {
        return arith::MaxUIOp::create(builder, left, right);
      };
      Value onPorts = max(ports[0], ports[1]);
      Value latest = max(onPorts, max(plaquettes[0], plaquettes[1]));
      requireForCuts(compare(CmpIPredicate::ugt, depth, latest),
                     "this depth is not above @port_depth and "
                     "@plaquette_depth of the seam");
      requireKept(depth, kPortDepthField, ports, /*condition=*/nullptr);
      requireKept(depth, kPlaquetteDepthField, plaquettes, onScreen);

      // The last column of both events is the depth.
      requireDepth(depth, record,
                   recorded.lookupOrDefault(record.getValues().back()),
                   /*conditions=*/{});
      if (readsTwists)
        requireDepth(depth, twist, twist.getValues().back(),
                     {twist.getCondition(), isTracked});
    }
  }

  void addLoadsToTape() {
    tape->moveBefore(layer.getBody(), layer.getBody()->end());
    auto columns =
        llvm::to_vector(tape.getColumns().getAsValueRange<StringAttr>());
    llvm::append_values(columns, "load_a", "load_b");
    tape.setColumnsAttr(builder.getStrArrayAttr(columns));
    tape.getValuesMutable().append(after);
  }

private:
  SmallVector<Value> read(StringRef field, ValueRange sites, unsigned bits) {
    SmallVector<Type> types(sites.size(), builder.getIntegerType(bits));
    return ReadOp::create(builder, types, field, sites).getValues();
  }

  /// An effect without a condition always happens.
  Value choose(Value condition, Value value, Value otherwise) {
    return condition
               ? arith::SelectOp::create(builder, condition, value, otherwise)
               : value;
  }

  /// Returns what `op`, if any, makes of its field's two `values`.
  SmallVector<Value> apply(WriteOp op, SmallVector<Value> values) {
    if (!op)
      return values;
    for (auto [site, value] : llvm::zip(op.getSites(), op.getValues())) {
      Value &slot = values[cast<OpResult>(site).getResultNumber()];
      slot = choose(op.getCondition(), value, slot);
    }
    return values;
  }

  /// Returns a column of an event as the dataset keeps it.
  Value resize(Value column, unsigned bits) {
    Type type = builder.getIntegerType(bits);
    unsigned own = column.getType().getIntOrFloatBitWidth();
    if (own > bits)
      return arith::TruncIOp::create(builder, type, column);
    if (own == 1)
      return arith::ExtUIOp::create(builder, type, column);
    return own < bits ? arith::ExtSIOp::create(builder, type, column) : column;
  }

  /// Maps the values that depend on oph.recording to copies for which it holds.
  IRMapping computeAsIfRecording() {
    IRMapping copies;
    auto isCopied = [&](Value value) { return copies.contains(value); };
    for (Operation *op :
         llvm::to_vector(llvm::make_pointer_range(*layer.getBody()))) {
      if (auto recording = dyn_cast<RecordingOp>(op))
        copies.map(recording.getResult(),
                   arith::ConstantIntOp::create(builder, 1, 1).getResult());
      else if (op->getNumResults() > 0 &&
               llvm::any_of(op->getOperands(), isCopied))
        builder.clone(*op, copies);
    }
    return copies;
  }

  void requireCurrent(EmitOp event, Value current) {
    builder.setLoc(write ? write.getLoc() : event.getLoc());
    std::string message =
        llvm::formatv("the load that leaves end a is not the current of the "
                      "event \"{0}\", which is computed at {1}",
                      event.getName(), describe(current.getLoc()));
    Value moved = arith::SubIOp::create(builder, before[0], after[0]);
    RequireOp::create(builder,
                      compare(CmpIPredicate::eq, moved, resize(current, 8)),
                      message);
  }

  void requireForCuts(Value holds, const Twine &fault) {
    RequireOp::create(
        builder, holds,
        (fault + ", so cuts would mean nothing; pass --cut-step 0 for none")
            .str());
  }

  void requireKept(Value depth, StringRef field, SmallVector<Value> earlier,
                   Value condition) {
    for (Value kept : apply(findWrite(layer, field), std::move(earlier)))
      requireForCuts(
          compare(CmpIPredicate::uge, choose(condition, kept, depth), depth),
          "this depth is not written to both sites of @" + field);
  }

  void requireDepth(Value depth, EmitOp event, Value column,
                    ArrayRef<Value> conditions) {
    builder.setLoc(event.getLoc());
    Value reported = resize(column, 32);
    for (Value condition : conditions)
      reported = choose(condition, reported, depth);
    requireForCuts(compare(CmpIPredicate::eq, reported, depth),
                   "the depth of this event is not that of oph.depth");
  }

  Value compare(CmpIPredicate predicate, Value left, Value right) {
    return arith::CmpIOp::create(builder, predicate, left, right);
  }

  Value getZero(Value model) {
    return arith::ConstantIntOp::create(builder, model.getType(), 0);
  }

  LayerOp layer;
  ImplicitLocOpBuilder builder;
  WriteOp write;
  EmitOp tape, twist, record;
  SmallVector<Value> ends, faces;
  Value onScreen;
  /// Whether the faces have identities; null if all do.
  Value isTracked;
  SmallVector<Value> before, after;
  /// A later `verify` or `replay` records the sweeps that this run does not.
  IRMapping recorded;
};

} // namespace

void tile::universe::audit(LayerOp layer, const LawOutputs &outputs) {
  Auditor auditor(layer, outputs);
  auditor.requireConservedLoad();
  auditor.requireTrueReports();
  if (outputs.tapes)
    auditor.requireWholeTapes();
  if (outputs.twists)
    auditor.requireTrueTwists();
  if (outputs.cuts)
    auditor.requireGrowingDepth(/*readsTwists=*/outputs.twists);
  auditor.addLoadsToTape();
}

std::string tile::universe::locateLoadWrite(LayerOp layer) {
  WriteOp write = findWrite(layer, kLoadField);
  return describe(write ? write.getLoc() : layer.getLoc());
}
