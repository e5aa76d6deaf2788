//===- Steps.cpp - Writes the planner's steps as exchange ops -------------===//

#include "Steps.h"

#include "tile/Dialect/Mid/Transforms/MidInterfaces.h"
#include "tile/Planner/StepCalls.h"

using namespace mlir;
using namespace tile;
using namespace tile::exchange;
using planner::Delivery;
using planner::Form;
using planner::kBufferUnit;

BufferOp tile::createBuffer(ImplicitLocOpBuilder &builder, const Form &form,
                            BufferKind kind, std::optional<uint32_t> members) {
  AllocationTable table;
  for (const Piece &piece : form.layout.getPieces())
    table.reserve(
        piece.tile,
        llvm::alignTo(piece.size() * getByteSize(form.type), kBufferUnit));
  auto buffer = BufferOp::create(builder, kind, std::move(table),
                                 /*interleaved=*/false, members);
  // The others have their types in their bindings.
  if (kind == BufferKind::Temporary)
    buffer.setTensorType(mid::getType(builder.getContext(), form));
  return buffer;
}

/// Null if no tile needs any of it.
Value StepWriter::createTemporary(AllocationTable table) {
  if (table.empty())
    return nullptr;
  return BufferOp::create(builder, BufferKind::Temporary, std::move(table));
}

static AllocationTable getScratchSizes(ArrayRef<StepWriter::TileCalls> tiles,
                                       int scratch) {
  AllocationTable table;
  for (auto [tile, calls] : tiles)
    for (const planner::Call &call : calls)
      for (auto [place, bytes] : call.operands)
        if (place.buffer == scratch)
          table.reserve(tile, llvm::alignTo(place.offset + bytes, kBufferUnit));
  return table;
}

exchange::CallOp StepWriter::writeCalls(ArrayRef<TileCalls> tiles,
                                        ArrayRef<Value> buffers) {
  Value scratch =
      createTemporary(getScratchSizes(tiles, planner::kScratchBuffer));
  Value spare = createTemporary(getScratchSizes(tiles, planner::kSpareBuffer));
  auto resolve = [&](const planner::Call::Operand &operand) {
    auto [buffer, offset] = operand.place;
    return OperandRef{buffer == planner::kScratchBuffer ? scratch
                      : buffer == planner::kSpareBuffer ? spare
                                                        : buffers[buffer],
                      offset, operand.bytes};
  };
  CallBuilder table;
  for (auto [tile, calls] : tiles)
    for (const planner::Call &call : calls)
      table.add(tile, outliner.getSymbol(call.kernel),
                llvm::map_to_vector<4>(call.operands, resolve), call.work);
  if (table.empty())
    return nullptr;
  CallOp call = table.create(builder, builder.getLoc());
  call.setTensorsAttr(label.tensors);
  call.setGridsAttr(label.grids);
  return call;
}

exchange::CallOp StepWriter::writeShardCalls(
    const Layout &layout, ArrayRef<Value> buffers,
    llvm::function_ref<planner::Calls(const Shard &)> getCalls) {
  std::vector<Piece> pieces = layout.getPieces();
  std::vector<planner::Calls> calls(pieces.size());
  std::vector<TileCalls> tiles;
  for (auto [piece, own] : llvm::zip_equal(pieces, calls))
    tiles.push_back({piece.tile, own = getCalls(layout.getShard(piece.shard))});
  return writeCalls(tiles, buffers);
}

static AllocationTable getSizes(ArrayRef<Delivery> deliveries,
                                int64_t Delivery::*bytes) {
  AllocationTable table;
  for (const Delivery &delivery : deliveries)
    for (int tile : delivery.tiles)
      table.reserve(tile, llvm::alignTo(delivery.*bytes, kBufferUnit));
  return table;
}

static std::vector<StepWriter::TileCalls>
getTileCalls(ArrayRef<Delivery> deliveries, planner::Calls Delivery::*calls) {
  std::vector<StepWriter::TileCalls> tiles;
  for (const Delivery &delivery : deliveries)
    for (int tile : delivery.tiles)
      tiles.push_back({tile, delivery.*calls});
  return tiles;
}

static void writePhase(ImplicitLocOpBuilder &builder,
                       ArrayRef<Delivery> deliveries, ArrayRef<Value> buffers,
                       StringRef name) {
  PhaseBuilder table;
  SmallVector<TileRef> destinations;
  for (const Delivery &delivery : deliveries) {
    for (const planner::Fetch &fetch : delivery.fetches) {
      destinations.clear();
      for (int tile : delivery.tiles)
        destinations.push_back(
            {tile, buffers[fetch.to.buffer], fetch.to.offset});
      table.add(fetch.bytes / 4,
                {fetch.tile, buffers[planner::kSource], fetch.offset},
                destinations);
    }
  }
  if (!table.empty())
    table.create(builder, builder.getLoc(), name);
}

Value StepWriter::writeMovement(const planner::Movement &movement,
                                const Form &form, MovementOperands operands,
                                StringRef phaseName) {
  std::vector<Delivery> deliveries(movement.getNumTargets());
  for (auto [target, delivery] : llvm::enumerate(deliveries))
    delivery = movement.deliver(target);
  if (!operands.destination) {
    if (llvm::all_of(deliveries, std::mem_fn(&Delivery::isInPlace)))
      return operands.source;
    operands.destination = createBuffer(builder, form);
  }

  // In the order of planner::DeliveryBuffer.
  SmallVector<Value> buffers = {
      operands.destination, operands.source,
      createTemporary(getSizes(deliveries, &Delivery::stagingBytes)),
      createTemporary(getSizes(deliveries, &Delivery::inboxBytes)),
      operands.subtotal};
  llvm::append_range(buffers, operands.others);
  writeCalls(getTileCalls(deliveries, &Delivery::before), buffers);
  writePhase(builder, deliveries, buffers, phaseName);
  writeCalls(getTileCalls(deliveries, &Delivery::after), buffers);
  return operands.destination;
}

void StepWriter::writeCopy(const Form &form, Value source, Value destination) {
  auto isResident = [](BufferOp buffer) {
    return buffer.getKind() == BufferKind::Parameter ||
           buffer.getKind() == BufferKind::State || buffer.getMembers();
  };
  bool isParameter =
      isResident(getBufferOp(source)) || isResident(getBufferOp(destination));
  std::map<int64_t, planner::Calls> callsOfSize;
  std::vector<TileCalls> tiles;
  for (const Piece &piece : form.layout.getPieces()) {
    planner::Calls &calls = callsOfSize[piece.size()];
    if (calls.empty())
      calls = planner::getCopyCalls(
          library, piece.size() * getByteSize(form.type), isParameter);
    tiles.push_back({piece.tile, calls});
  }
  writeCalls(tiles, {destination, source});
}
