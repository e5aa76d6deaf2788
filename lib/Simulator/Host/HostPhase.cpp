//===- HostPhase.cpp - One batch between the host and the tiles -----------===//

#include "HostPhase.h"

#include <bitset>
#include <cstring>

using namespace tile;
using namespace tile::sim;

/// Checks that the tiles which send are those that an XREQ names.
static Error checkRequests(ArrayRef<HostRow> rows) {
  std::bitset<kNumTiles> named, sends;
  for (const HostRow &row : rows) {
    for (int target : row.targets)
      named.set(target);
    sends[row.tile] = sends[row.tile] || !row.packets.empty();
  }
  for (int tile = 0; named != sends; ++tile)
    if (named[tile] != sends[tile])
      return breach("xreq", tile,
                    llvm::formatv(named[tile]
                                      ? "it sends nothing, but its owner, tile "
                                        "{0}, names it in an XREQ"
                                      : "it sends, but its owner, tile {0}, "
                                        "does not name it in an XREQ",
                                  toLogical(getOwner(tile))));
  return Error::success();
}

/// The parts of the pages that the packets move.
static Expected<std::vector<AddressRange>> listMoved(ArrayRef<HostRow> rows,
                                                     const Batch &batch) {
  std::vector<AddressRange> moved;
  for (const HostRow &row : rows)
    for (const Packet &packet : row.packets) {
      if (packet.isClose())
        continue;
      uint64_t begin = packet.hostOffset, end = begin + packet.bytes;
      if (packet.isWrite != batch.isOutput)
        return breach("batch", row.tile,
                      packet.isWrite ? "it writes in the phase of an input"
                                     : "it reads in the phase of an output");
      if (end > batch.pages.size())
        return breach(
            "packet", row.tile,
            llvm::formatv("host offset {0} is beyond the pages", end));
      if (!moved.empty() && moved.back().end() == begin)
        moved.back() = {moved.back().start(), end};
      else
        moved.emplace_back(begin, end);
    }
  return moved;
}

static void movePackets(const HostRow &row, const Batch &batch,
                        const Sram &sram) {
  for (const Packet &packet : row.packets) {
    uint8_t *onTile = sram.at(row.tile, packet.address);
    uint8_t *onHost = batch.pages.data() + packet.hostOffset;
    if (packet.isClose())
      std::memset(onTile, kPoison, packet.getReplyBytes());
    else if (packet.isWrite)
      std::memcpy(onHost, onTile, packet.bytes);
    else
      std::memcpy(onTile, onHost, packet.bytes);
  }
}

Expected<int64_t> sim::runHostPhase(ArrayRef<HostRow> rows, const Batch &batch,
                                    const Sram &sram) {
  if (Error error = checkRequests(rows))
    return error;
  Expected<std::vector<AddressRange>> moved = listMoved(rows, batch);
  if (!moved)
    return moved.takeError();
  int64_t bytes = getTotalSize(*moved);
  AddressRanges covered = unite(std::move(*moved));
  if (batch.isOutput && getTotalSize(covered) != bytes)
    return makeError("[batch] two packets write the same bytes of the pages");
  for (AddressRange slice : batch.slices)
    if (!slice.empty() && !covered.contains(slice))
      return makeError(
          "[batch] no packet moves all {0} bytes at host offset {1}",
          slice.size(), slice.start());
  forEach(rows.size(),
          [&](size_t index) { movePackets(rows[index], batch, sram); });
  return bytes;
}
