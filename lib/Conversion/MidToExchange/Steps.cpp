//===- Steps.cpp - Writes the planner's steps as exchange ops -------------===//

#include "Steps.h"

using namespace mlir;
using namespace tile;
using namespace tile::exchange;
using planner::Delivery;
using planner::Form;

static constexpr int64_t kBufferUnit = 8;

BufferOp tile::createBuffer(ImplicitLocOpBuilder &builder, const Form &form,
                            BufferKind kind, std::optional<uint32_t> members) {
  AllocationTable table;
  for (const Piece &piece : form.layout.getPieces())
    table.reserve(
        piece.tile,
        llvm::alignTo(piece.size() * getByteSize(form.type), kBufferUnit));
  return BufferOp::create(builder, kind, std::move(table),
                          /*interleaved=*/false, members);
}

/// A buffer of the size that each delivery asks for, or null if none does.
static Value createScratch(ImplicitLocOpBuilder &builder,
                           ArrayRef<Delivery> deliveries,
                           int64_t Delivery::*bytes) {
  AllocationTable table;
  for (const Delivery &delivery : deliveries)
    for (int tile : delivery.tiles)
      table.reserve(tile, llvm::alignTo(delivery.*bytes, kBufferUnit));
  if (table.empty())
    return nullptr;
  return BufferOp::create(builder, BufferKind::Temporary, std::move(table));
}

void tile::addCalls(CallBuilder &table, int tile, const planner::Calls &calls,
                    ArrayRef<Value> buffers) {
  for (const planner::Call &call : calls)
    table.add(tile, call.kernel,
              llvm::map_to_vector<4>(call.operands,
                                     [&](planner::Place place) {
                                       return BufferRef{buffers[place.buffer],
                                                        place.offset};
                                     }),
              call.scalars);
}

static void writeCalls(ImplicitLocOpBuilder &builder,
                       ArrayRef<Delivery> deliveries,
                       planner::Calls Delivery::*calls,
                       ArrayRef<Value> buffers) {
  CallBuilder table;
  for (const Delivery &delivery : deliveries)
    for (int tile : delivery.tiles)
      addCalls(table, tile, delivery.*calls, buffers);
  if (!table.empty())
    table.create(builder, builder.getLoc());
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

Value tile::writeMovement(ImplicitLocOpBuilder &builder,
                          const planner::Movement &movement, const Form &form,
                          MovementOperands operands, StringRef phaseName) {
  std::vector<Delivery> deliveries;
  for (int64_t target : llvm::seq(movement.getNumTargets()))
    deliveries.push_back(movement.deliver(target));
  if (!operands.destination) {
    if (llvm::all_of(deliveries, std::mem_fn(&Delivery::isInPlace)))
      return operands.source;
    operands.destination = createBuffer(builder, form);
  }

  // In the order of planner::DeliveryBuffer.
  Value buffers[] = {
      operands.destination, operands.source,
      createScratch(builder, deliveries, &Delivery::stagingBytes),
      createScratch(builder, deliveries, &Delivery::inboxBytes),
      operands.subtotal};
  writeCalls(builder, deliveries, &Delivery::before, buffers);
  writePhase(builder, deliveries, buffers, phaseName);
  writeCalls(builder, deliveries, &Delivery::after, buffers);
  return operands.destination;
}

void tile::writeCopy(ImplicitLocOpBuilder &builder, const Form &form,
                     Value source, Value destination) {
  CallBuilder table;
  for (const Piece &piece : form.layout.getPieces())
    table.add(piece.tile,
              Kernel::copy(llvm::alignTo(piece.size() * getByteSize(form.type),
                                         kBufferUnit)),
              {{destination}, {source}});
  table.create(builder, builder.getLoc());
}
