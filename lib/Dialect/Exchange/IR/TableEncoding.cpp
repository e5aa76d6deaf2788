//===- TableEncoding.cpp - Tables as attributes ---------------------------===//
//
// MLIR's generic form and bytecode need each property as an attribute. A table
// becomes an array of its numbers.
//
//===----------------------------------------------------------------------===//

#include "TableFormats.h"

#include "tile/Target/Machine/Machine.h"

using namespace mlir;
using namespace tile;
using namespace tile::exchange;

namespace {
struct Writer {
  void write(std::initializer_list<uint32_t> values) {
    numbers.insert(numbers.end(), values.begin(), values.end());
  }
  void writeSize(size_t size) { numbers.push_back(size); }

  std::vector<int32_t> numbers;
};

/// Takes no number that the custom syntax could not say, and yields zeros once
/// the input has proved malformed.
struct Reader {
  uint32_t read(uint32_t limit = INT32_MAX) {
    malformed |= numbers.empty() || uint32_t(numbers.front()) > limit;
    return malformed ? 0 : numbers.consume_front();
  }
  uint32_t readSize() { return read(numbers.size()); }
  TileNumber readTile() { return read(kNumTiles - 1); }
  bool hasMore() const { return !malformed && !numbers.empty(); }

  ArrayRef<int32_t> numbers;
  bool malformed = false;
};
} // namespace

static void write(Writer &writer, const AllocationTable &table) {
  for (int tile = 0; tile < table.getTileLimit(); ++tile)
    if (auto [bytes, address, stride] = table.lookup(tile); bytes)
      writer.write({static_cast<uint32_t>(tile), bytes, address, stride});
}

static void read(Reader &reader, AllocationTable &table) {
  while (reader.hasMore()) {
    TileNumber tile = reader.readTile();
    Allocation allocation{reader.read(), reader.read(), reader.read()};
    reader.malformed |= allocation.bytes == 0;
    table.set(tile, allocation);
  }
}

static void write(Writer &writer, const TransferTable &table) {
  auto writeEndpoint = [&](Endpoint endpoint) {
    writer.write({endpoint.tile, endpoint.buffer, endpoint.offset});
  };
  for (const TransferTable::Entry &entry : table) {
    writer.write({entry.words, entry.numDestinations});
    writeEndpoint(entry.source);
    llvm::for_each(table.getDestinations(entry), writeEndpoint);
  }
}

static void read(Reader &reader, TransferTable &table) {
  auto readEndpoint = [&] {
    return Endpoint{reader.readTile(),
                    static_cast<uint16_t>(reader.read(UINT16_MAX)),
                    reader.read()};
  };
  while (reader.hasMore()) {
    uint32_t words = reader.read();
    SmallVector<Endpoint> destinations(reader.readSize());
    Endpoint source = readEndpoint();
    std::ranges::generate(destinations, readEndpoint);
    table.add(words, source, destinations);
  }
}

static void write(Writer &writer, const Schedule &schedule) {
  writer.writeSize(schedule.baseWrites.size());
  for (auto [tile, start, fromM6] : schedule.baseWrites)
    writer.write({uint32_t(tile), uint32_t(start), fromM6});
  for (const ScheduledMessage &message : schedule.messages) {
    writer.write({message.transfer, message.offset, message.words,
                  uint32_t(message.start), message.paired,
                  message.relay ? *message.relay + 1 : 0});
    writer.writeSize(message.receivers.size());
    llvm::append_range(writer.numbers, message.receivers);
  }
}

static void read(Reader &reader, Schedule &schedule) {
  for (uint32_t left = reader.readSize(); left > 0; --left)
    schedule.baseWrites.push_back(
        {reader.readTile(), int32_t(reader.read()), reader.read(1) != 0});
  while (reader.hasMore()) {
    ScheduledMessage &message = schedule.messages.emplace_back();
    message.transfer = reader.read();
    message.offset = reader.read();
    message.words = reader.read();
    message.start = reader.read();
    message.paired = reader.read(1);
    if (uint32_t relay = reader.read())
      message.relay = relay - 1;
    for (uint32_t left = reader.readSize(); left > 0; --left)
      message.receivers.push_back(reader.readTile());
  }
}

static void write(Writer &writer, const CallTable &table) {
  for (const CallGroup &group : table) {
    writer.write({group.kernel});
    writer.writeSize(group.tiles.size());
    llvm::append_range(writer.numbers, group.tiles);
    writer.writeSize(group.operands.size());
    for (CallOperand operand : group.operands)
      writer.write({operand.buffer, operand.offset, operand.bytes});
    writer.writeSize(group.work.size());
    llvm::append_range(writer.numbers, group.work);
  }
}

static void read(Reader &reader, CallTable &table) {
  while (reader.hasMore()) {
    CallGroup &group = table.emplace_back();
    group.kernel = reader.read();
    for (uint32_t left = reader.readSize(); left > 0; --left)
      group.tiles.push_back(reader.readTile());
    for (uint32_t left = reader.readSize(); left > 0; --left)
      group.operands.push_back({reader.read(), reader.read(), reader.read()});
    for (uint32_t left = reader.readSize(); left > 0; --left)
      group.work.push_back(reader.read(UINT32_MAX));
    reader.malformed |= group.work.size() % kNumWorkers != 0;
  }
}

template <typename Table>
Attribute exchange::encodeTable(MLIRContext *context,
                                const Shared<Table> &table) {
  Writer writer;
  write(writer, *table);
  return DenseI32ArrayAttr::get(context, writer.numbers);
}

template <typename Table>
LogicalResult
exchange::decodeTable(Shared<Table> &table, Attribute attribute,
                      llvm::function_ref<InFlightDiagnostic()> emitError) {
  auto numbers = dyn_cast<DenseI32ArrayAttr>(attribute);
  if (!numbers)
    return emitError() << "malformed table";
  Reader reader{numbers.asArrayRef()};
  Table decoded;
  read(reader, decoded);
  if (reader.malformed)
    return emitError() << "malformed table";
  table = std::move(decoded);
  return success();
}

#define INSTANTIATE(Table)                                                     \
  template Attribute exchange::encodeTable(MLIRContext *,                      \
                                           const Shared<Table> &);             \
  template LogicalResult exchange::decodeTable(                                \
      Shared<Table> &, Attribute, llvm::function_ref<InFlightDiagnostic()>);
INSTANTIATE(AllocationTable)
INSTANTIATE(TransferTable)
INSTANTIATE(Schedule)
INSTANTIATE(CallTable)
#undef INSTANTIATE
