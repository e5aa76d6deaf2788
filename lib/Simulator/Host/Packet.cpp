//===- Packet.cpp - What tiles ask of the host ----------------------------===//

#include "Packet.h"

#include "tile/Target/Machine/Machine.h"

using namespace tile;
using namespace tile::sim;

/// Reads are known to work only if they start in the host window below this.
constexpr uint32_t kReadableEnd = 0x54000;

static uint32_t getBits(uint32_t word, int low, int width) {
  return word >> low & ((1U << width) - 1);
}

Expected<SmallVector<int>> sim::decodeRequest(int tile, Header header) {
  if (tile != getOwner(tile))
    return breach("xreq", tile, "it sends an XREQ, but is no owner");
  SmallVector<int> targets;
  for (uint64_t rest = header[0] | uint64_t{header[1]} << 24; rest;
       rest &= rest - 1) {
    int bit = llvm::countr_zero(rest);
    targets.push_back(tile + 64 * (bit / 2) + 2 * (bit % 2));
  }
  if (targets.empty() || targets.back() >= kNumTiles)
    return breach("xreq", tile,
                  "its XREQ names no tile, or one that does not exist");
  return targets;
}

Expected<Packet> sim::decodePacket(int tile, Header header) {
  auto refuse = [&](StringRef what) {
    return breach("packet", tile,
                  llvm::formatv("the header {0:x8} {1:x8} {2}", header[0],
                                header[1], what));
  };
  constexpr uint32_t kWrite = 0x20, kRead = 0x30, kLastRead = 0x33;
  constexpr uint32_t kLarge = 0x08;
  uint32_t kind = getBits(header[0], 26, 6) & ~kLarge;
  bool isLarge = getBits(header[0], 26, 6) & kLarge;
  if (kind != kWrite && kind != kRead && kind != kLastRead)
    return refuse("is of no known kind");
  if (int(getBits(header[0], 15, 11)) != tile ||
      int(getBits(header[1], 31, 1)) != tile % 2)
    return refuse("names another tile");

  uint32_t unit = isLarge ? 64 : 4, units = getBits(header[1], 0, 4);
  uint32_t place = getBits(header[0], 0, 15);
  Packet packet{.isWrite = kind == kWrite,
                .isLastRead = kind == kLastRead,
                .address = kSramBegin + 32 * place,
                .hostOffset = uint64_t{getBits(header[1], 4, 27)} * unit,
                .bytes = (isLarge && units == 0 ? 16 : units) * unit};
  if (packet.isClose() && (!packet.isLastRead || packet.hostOffset != 0))
    return refuse("moves no bytes, but is no close");
  if (packet.hostOffset % kSlotBytes + packet.bytes > kSlotBytes)
    return refuse("crosses a 4 KiB boundary of the host's pages");
  if (packet.isWrite && place != 0)
    return refuse("is a write with a destination");
  if (!packet.isWrite &&
      (packet.address < kHostWindowBegin || packet.address >= kReadableEnd))
    return refuse("has a destination outside 0x50000 to 0x54000");
  return packet;
}
