//===- HostRows.cpp - Packets and rows of host phases ---------------------===//

#include "tile/Target/Supervisor/HostRows.h"

#include "tile/Target/Machine/Instruction.h"
#include "tile/Target/Supervisor/Emitter.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::host;
using supervisor::Emitter;
namespace csr = ipu::csr;
namespace zone = ipu::zone;

/// A small packet counts in words, and a large one in these.
constexpr uint32_t kLargeUnitBytes = 64;
constexpr uint32_t kMostReadBytes = 1024, kMostWriteBytes = 256;
/// The destination of a read counts in these.
constexpr uint32_t kDestinationUnitBytes = 32;
/// The data of a write is padded with a delay to this many cycles.
constexpr uint32_t kLeastWriteCycles = 18;
constexpr uint32_t kHeaderWords = std::tuple_size_v<Header>;

//===----------------------------------------------------------------------===//
// Packets
//===----------------------------------------------------------------------===//

SmallVector<Span> host::cutPackets(Direction direction, Span piece) {
  uint32_t most =
      direction == Direction::Read ? kMostReadBytes : kMostWriteBytes;
  SmallVector<Span> packets;
  while (piece.bytes != 0) {
    uint32_t bytes = std::min<uint32_t>(
        piece.bytes, kPieceBytes - piece.hostOffset % kPieceBytes);
    if (bytes >= kLargeUnitBytes)
      bytes = piece.hostOffset % kLargeUnitBytes == 0
                  ? llvm::alignDown(std::min(bytes, most), kLargeUnitBytes)
                  : kLargeUnitBytes / 2;
    packets.push_back({piece.address, piece.hostOffset, bytes});
    piece = {piece.address + bytes, piece.hostOffset + bytes,
             piece.bytes - bytes};
  }
  return packets;
}

static uint32_t getUnitBytes(Span packet) {
  return packet.bytes < kLargeUnitBytes ? 4 : kLargeUnitBytes;
}

static Header packHeader(PacketKind kind, uint32_t tile, Span packet) {
  constexpr uint32_t kKinds[] = {0x80000000, 0xC0000000, 0xCC000000};
  constexpr uint32_t kLargeBit = 0x20000000;
  uint32_t unit = getUnitBytes(packet);
  uint32_t first = kKinds[llvm::to_underlying(kind)] | tile << 15;
  if (unit == kLargeUnitBytes)
    first |= kLargeBit;
  if (kind != PacketKind::Write)
    first |= (packet.address - kSramBegin) / kDestinationUnitBytes;
  return {first, (tile & 1) << 31 | uint32_t(packet.hostOffset / unit) << 4 |
                     packet.bytes / unit % 16};
}

std::optional<Header> host::encodeHeader(PacketKind kind, int tile,
                                         Span packet) {
  uint32_t unit = getUnitBytes(packet);
  if (packet.bytes == 0 || packet.bytes > kMostReadBytes ||
      packet.bytes % unit != 0 || packet.hostOffset % unit != 0 ||
      !llvm::isUInt<27>(packet.hostOffset / unit))
    return std::nullopt;
  if (kind != PacketKind::Write &&
      (packet.address % kDestinationUnitBytes != 0 ||
       packet.address < kHostWindowBegin || packet.address >= kReadableEnd))
    return std::nullopt;
  return packHeader(kind, tile, packet);
}

Header host::encodeClose(int tile, uint32_t address) {
  return packHeader(PacketKind::LastRead, tile, {.address = address});
}

Header host::encodeRequest(ArrayRef<int> targets) {
  constexpr int kBitsInFirstWord = 24;
  Header request = {};
  for (int target : targets) {
    int bit = 2 * (target / 64) + (target >> 1 & 1);
    request[bit / kBitsInFirstWord] |= 1U << bit % kBitsInFirstWord;
  }
  return request;
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

namespace {
/// A host row mixes the supervisor's instructions with those of the fabric.
class RowEmitter : public Emitter {
public:
  RowEmitter() : Emitter(/*address=*/0) {}

  void put(int control, uint32_t value) {
    constexpr ipu::Argument kScratch = ipu::m(8);
    emit(ipu::Opcode::Setzi, {kScratch, value});
    emit(ipu::Opcode::Put, {control, kScratch});
  }
  void sync(int zone) { emit(ipu::Opcode::Sync, {zone}); }
  void send(uint32_t address, uint32_t words) {
    add({.opcode = Opcode::Send,
         .directions = 3,
         .cycles = words,
         .address = address / 4});
  }
  void sendOn(uint32_t words) {
    add({.opcode = Opcode::SendOff, .directions = 3, .cycles = words});
  }
  void delay(uint32_t cycles) {
    add({.opcode = Opcode::Delay, .cycles = cycles});
  }

  void read(int tile, Span piece);
  void write(int tile, Span piece);
  Row finish() && {
    append(kReturnWord);
    return {getWords().vec(), std::move(headers)};
  }

private:
  void add(const Instruction &instruction) { append(encodeRow(instruction)); }
  void sendHeader(Header header) {
    send(kHeadersAddress + 4 * headers.size(), kHeaderWords);
    llvm::append_range(headers, header);
  }

  std::vector<uint32_t> headers;
};
} // namespace

void RowEmitter::read(int tile, Span piece) {
  SmallVector<Span> packets = cutPackets(Direction::Read, piece);
  for (const Span &packet : packets) {
    Header header =
        encodeHeader(&packet == &packets.back() ? PacketKind::LastRead
                                                : PacketKind::Read,
                     tile, packet)
            .value();
    if (headers.empty()) {
      sendHeader(header);
    } else {
      sendOn(kHeaderWords);
      llvm::append_range(headers, header);
    }
  }
}

void RowEmitter::write(int tile, Span piece) {
  for (Span packet : cutPackets(Direction::Write, piece)) {
    sendHeader(encodeHeader(PacketKind::Write, tile, packet).value());
    uint32_t words = packet.bytes / 4;
    send(packet.address, words);
    if (words < kLeastWriteCycles)
      delay(kLeastWriteCycles - words);
  }
  sendHeader(encodeClose(tile));
}

Row host::buildRow(int tile, Direction direction, Span piece, bool requests) {
  RowEmitter row;
  bool moves = piece.bytes != 0, reads = direction == Direction::Read;
  if (!moves && !requests) {
    row.emit(ipu::Opcode::Sans, {1});
    row.sync(zone::kWaived);
    return std::move(row).finish();
  }
  row.put(csr::kIncomingMux, kHostMux + getOwner(tile));
  row.sync(requests ? zone::kHostAsMaster : zone::kHost);
  if (moves)
    row.put(csr::kIncomingDcount, reads ? piece.bytes / 4 : 1);
  if (requests)
    row.send(kRequestAddress, kHeaderWords);
  if (moves) {
    reads ? row.read(tile, piece) : row.write(tile, piece);
    row.sync(zone::kHostData);
  }
  row.sync(zone::kHost);
  row.put(csr::kIncomingMux, kNeutralMux);
  return std::move(row).finish();
}
