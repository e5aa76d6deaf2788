//===- EncodersTest.cpp - Encoded rows, as the simulator reads them -------===//

#include "tile/Target/Machine/TimedRow.h"
#include "tile/Target/Supervisor/HostRows.h"

#include "Properties/Generators.h"
#include "Simulator/Fabric/Row.h"
#include "Simulator/Host/HostRow.h"

#include <map>

using namespace tile;
using namespace tile::test;

constexpr uint32_t kRowAddress = 0x5C000;

//===----------------------------------------------------------------------===//
// Exchange rows
//===----------------------------------------------------------------------===//

constexpr int kIterations = 3;

/// Mostly short, and otherwise about as long as some instruction can last.
static int32_t pickDuration() {
  return pickRarely(4) ? pickOne({64, 128, 4096}) + pick(-2, 2) : pick(1, 12);
}

static TimedMessage pickMessage(int32_t start) {
  TimedMessage message{start, uint32_t(pickDuration())};
  message.directions = pick(1, 3);
  message.paired = pick(0, 1);
  message.address.first = message.getItemBytes() * pick(0, 0x30000);
  message.address.stride = pickOne({0, 8, 0x1000});
  return message;
}

/// Whether an instruction of `row` could write a control at `time`.
static bool isFreeForControl(const TimedRow &row, int32_t time) {
  return llvm::none_of(row.messages,
                       [&](const TimedMessage &message) {
                         return time == message.start ||
                                time == message.start + 1;
                       }) &&
         llvm::none_of(row.baseWrites, [&](TimedBaseWrite write) {
           return time > write.start && time <= write.start + kBaseWriteCycles;
         });
}

static TimedRow pickRow() {
  using enum ReceiveRegister;
  TimedRow row{.m6 = AddressSequence{kSramBegin}};
  for (int64_t left = pick(0, 6); left > 0; --left) {
    row.duration += pickDuration() - 1;
    if (pickRarely(4)) {
      row.baseWrites.push_back({row.duration, bool(pick(0, 1))});
      row.duration += kBaseWriteCycles;
    } else {
      row.duration =
          row.messages.emplace_back(pickMessage(row.duration)).getEnd();
    }
  }
  int32_t time = 0;
  for (int64_t left = pick(0, 12); left > 0; --left) {
    time += pickDuration();
    if (!isFreeForControl(row, time))
      continue;
    enum { OnlyMux, MuxAndPointer, OnlyPointer, OnlyFormat };
    int64_t kind = pick(OnlyMux, OnlyFormat);
    if (kind <= MuxAndPointer)
      row.controls.push_back({time, {Mux, uint32_t(pick(0, kNumTiles - 1))}});
    if (kind >= MuxAndPointer)
      row.controls.push_back({time,
                              {kind == OnlyFormat ? Format : Pointer,
                               uint32_t(pick(0, 0x3FFFF))}});
  }
  row.duration = std::max(row.duration, time) + pickDuration();
  if (llvm::any_of(row.controls, [](TimedControl each) {
        return each.control.target == Mux;
      }))
    row.controls.push_back({row.duration, {Mux, kNeutralMux}});
  return row;
}

namespace tile {
static void showValue(const TimedControl &each, std::ostream &os) {
  os << "register " << int(each.control.target) << " = " << each.control.value
     << " at " << each.time;
}

static void showValue(const TimedRow &row, std::ostream &os) {
  for (const TimedMessage &message : row.messages)
    os << message.items << (message.paired ? " paired" : "") << " items at "
       << message.start << ", ";
  for (TimedBaseWrite write : row.baseWrites)
    os << "base at " << write.start << ", ";
  os << rc::toString(row.controls) << ", return at " << row.duration;
}
} // namespace tile

static std::vector<TimedControl> getControls(const sim::Controls &read) {
  using enum ReceiveRegister;
  std::map<std::pair<int32_t, ReceiveRegister>, uint32_t> values;
  for (const sim::Window &window : read.ordinaryWindows) {
    values[{window.start, Mux}] = window.sender;
    values[{window.start + window.items, Mux}] = kNeutralMux;
  }
  for (sim::Write write : read.pointers)
    values[{write.time, Pointer}] = write.value;
  for (sim::Write write : read.formats)
    values[{write.time, Format}] = write.value;
  std::vector<TimedControl> controls;
  controls.reserve(values.size());
  for (auto [key, value] : values)
    controls.push_back({key.first, {key.second, value}});
  return controls;
}

static sim::Base getBaseAt(const TimedRow &row, int32_t time) {
  sim::Base base = sim::Base::Entry;
  for (TimedBaseWrite write : row.baseWrites)
    if (write.start < time)
      base = write.fromM6 ? sim::Base::M6 : sim::Base::Zero;
  return base;
}

RC_GTEST_PROP(ExchangeRows, TheSimulatorReadsBackEveryEvent, ()) {
  TimedRow row = *rc::gen::exec(pickRow);
  ExchangeRow encoded;
  std::string error = llvm::toString(
      assembleRow(row, 0, kRowAddress, kIterations).moveInto(encoded));
  RC_PRE(!StringRef(error).contains("cannot be aligned"));
  RC_ASSERT(error == "");
  int iteration = pick(0, kIterations - 1);
  for (const RowPatch &patch : encoded.patches)
    encoded.words[patch.wordOffset] = patch.values[iteration];

  sim::Row read;
  RC_ASSERT(llvm::toString(
                sim::readRow(0, {kRowAddress, encoded.words}).moveInto(read)) ==
            "");
  RC_ASSERT(read.duration == row.duration);
  RC_ASSERT(getControls(read.controls) == row.controls);
  auto getItem = [&](uint32_t site) {
    return (encoded.words[site] & kSendAddressMask) >> kSendAddressShift;
  };
  RC_ASSERT(read.messages.size() == row.messages.size());
  for (auto [found, sent] : llvm::zip(read.messages, row.messages)) {
    RC_ASSERT(std::tuple(found.start, found.getEnd(), found.directions,
                         found.paired) == std::tuple(sent.start, sent.getEnd(),
                                                     sent.directions,
                                                     sent.paired));
    RC_ASSERT(getItem(found.site) * found.getItemBytes() ==
              sent.address.at(iteration));
    RC_ASSERT(found.base == getBaseAt(row, sent.start));
  }
  for (sim::Restart restart : read.restarts)
    RC_ASSERT(getItem(restart.site) ==
              getItem(read.messages[restart.message].site) + restart.item);
}

//===----------------------------------------------------------------------===//
// Host rows
//===----------------------------------------------------------------------===//

/// Runs `row` on a tile up to its entry barrier, and then through the phase.
static llvm::Expected<sim::HostRow> runRow(int tile, const host::Row &row,
                                           ArrayRef<int> targets) {
  sim::Sram sram = llvm::cantFail(sim::Sram::allocate());
  llvm::copy(row.words, sram.wordAt(tile, kRowAddress));
  llvm::copy(row.headers, sram.wordAt(tile, host::kHeadersAddress));
  llvm::copy(host::encodeRequest(targets),
             sram.wordAt(tile, host::kRequestAddress));

  processor::Processor processor(sram.at(tile, kSramBegin),
                                 processor::Mode::Plain, /*onCard=*/true);
  processor.start(kRowAddress, 0);
  processor::Stop stop;
  do
    stop = processor.run(std::nullopt, 100);
  while (stop.kind == processor::Stop::Kind::Put);
  RC_ASSERT(stop.kind == processor::Stop::Kind::Sync);
  return sim::runHostRow({.tile = tile,
                          .address = kRowAddress,
                          .barrier = stop.pc,
                          .isMaster = stop.operand == ipu::zone::kHostAsMaster,
                          .isOutgoingBaseZero = true},
                         sram, processor);
}

RC_GTEST_PROP(HostRows, TheSimulatorMovesJustThePiece, ()) {
  int tile = pick(0, kNumTiles - 1);
  std::vector<int> targets;
  if (pick(0, 1)) {
    tile = host::getOwner(tile);
    for (int other = 0; other < kNumTiles; ++other)
      if (host::getOwner(other) == tile && (other == tile || pickRarely(4)))
        targets.push_back(other);
  }
  bool writes = pick(0, 1);
  host::Span piece{
      .address = uint32_t(writes ? kInterleavedBegin + 4 * pick(0, 9999)
                                 : host::kStagingAddress + 32 * pick(0, 99)),
      .hostOffset = host::getHostOffset(pick(0, kNumTiles)) + 32 * pick(0, 127),
      .bytes = uint32_t(4 * pick(1, pickOne({40U, host::kPieceBytes / 4})))};
  host::Row row = host::buildRow(
      tile, writes ? host::Direction::Write : host::Direction::Read, piece,
      !targets.empty());

  sim::HostRow read;
  RC_ASSERT(llvm::toString(runRow(tile, row, targets).moveInto(read)) == "");
  RC_ASSERT(ArrayRef(read.targets).vec() == targets);
  uint32_t moved = 0;
  for (const sim::Packet &packet : read.packets) {
    if (packet.isClose())
      continue;
    RC_ASSERT(packet.isWrite == writes);
    RC_ASSERT(packet.address == piece.address + moved);
    RC_ASSERT(packet.hostOffset == piece.hostOffset + moved);
    moved += packet.bytes;
  }
  RC_ASSERT(moved == piece.bytes);
}
