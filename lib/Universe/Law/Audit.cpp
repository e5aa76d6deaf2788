//===- Audit.cpp - Holds a law to what it reports -------------------------===//

#include "Audit.h"

#include "Contract.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tile::oph;
using namespace tile::universe;

using arith::CmpIPredicate;

static WriteOp findLoadWrite(LayerOp layer) {
  for (WriteOp write : layer.getOps<WriteOp>())
    if (write.getField() == kLoadField)
      return write;
  return nullptr;
}

static EmitOp findEvent(LayerOp layer, StringRef name) {
  return *llvm::find_if(layer.getOps<EmitOp>(),
                        [&](EmitOp emit) { return emit.getName() == name; });
}

static std::string describe(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "an unknown line";
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                       place.getLine(), place.getColumn());
}

namespace {

class Auditor {
public:
  explicit Auditor(LayerOp layer)
      : layer(layer), builder(ImplicitLocOpBuilder::atBlockEnd(
                          layer.getLoc(), layer.getBody())),
        write(findLoadWrite(layer)), tape(findEvent(layer, TapeRow::kName)),
        ends(EndsOp::create(builder, layer.getSeam()).getResults()),
        before(read(kLoadField, ends, 8)), after(applyWrite()) {}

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
    // A later `verify` or `replay` records the sweeps that this run does not.
    IRMapping recorded = computeAsIfRecording();
    EmitOp record = findEvent(layer, RecordRow::kName);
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

  void requireGrowingDepth() {
    for (DepthOp depth : llvm::to_vector(layer.getOps<DepthOp>())) {
      builder.setLoc(depth.getLoc());
      auto getLatest = [&](StringRef field, ValueRange sites) -> Value {
        SmallVector<Value> depths = read(field, sites, 32);
        return arith::MaxUIOp::create(builder, depths[0], depths[1]);
      };
      Value ports = getLatest(kPortDepthField, ends);
      Value plaquettes =
          getLatest(kPlaquetteDepthField,
                    FacesOp::create(builder, layer.getSeam()).getResults());
      Value latest = arith::MaxUIOp::create(builder, ports, plaquettes);
      RequireOp::create(
          builder, compare(CmpIPredicate::uge, depth.getDepth(), latest),
          "this depth is below @port_depth or @plaquette_depth of the seam, so "
          "cuts would mean nothing; pass --cut-step 0 for none");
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

  /// Returns the loads of the two ends after the attempt.
  SmallVector<Value> applyWrite() {
    SmallVector<Value> loads = before;
    if (!write)
      return loads;
    for (auto [site, value] : llvm::zip(write.getSites(), write.getValues())) {
      unsigned end = cast<OpResult>(site).getResultNumber();
      loads[end] = value;
      if (Value condition = write.getCondition())
        loads[end] =
            arith::SelectOp::create(builder, condition, value, before[end]);
    }
    return loads;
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
    // The dataset keeps a current in one byte.
    if (current.getType().isInteger(1))
      current = arith::ExtUIOp::create(builder, moved.getType(), current);
    else if (current.getType() != moved.getType())
      current = arith::TruncIOp::create(builder, moved.getType(), current);
    RequireOp::create(builder, compare(CmpIPredicate::eq, moved, current),
                      message);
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
  EmitOp tape;
  SmallVector<Value> ends, before, after;
};

} // namespace

void tile::universe::audit(LayerOp layer, const LawOutputs &outputs) {
  Auditor auditor(layer);
  auditor.requireConservedLoad();
  auditor.requireTrueReports();
  if (outputs.tapes)
    auditor.requireWholeTapes();
  if (outputs.cuts)
    auditor.requireGrowingDepth();
  auditor.addLoadsToTape();
}

std::string tile::universe::locateLoadWrite(LayerOp layer) {
  WriteOp write = findLoadWrite(layer);
  return describe(write ? write.getLoc() : layer.getLoc());
}
