//===- Packet.h - What tiles ask of the host --------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_HOST_PACKET_H
#define TILE_LIB_SIMULATOR_HOST_PACKET_H

#include "../Fabric/Rules.h"

#include "llvm/ADT/SmallVector.h"

#include <array>

namespace tile::sim {

/// No packet crosses a multiple of this in the host's pages, and no tile moves
/// more in one phase.
constexpr uint32_t kSlotBytes = 4096;

/// The tile that asks the host to let `tile` send.
constexpr int getOwner(int tile) { return tile & 0x3D; }
/// The mux value that connects `tile` to the host.
constexpr uint32_t getHostMux(int tile) { return 0x600 + getOwner(tile); }

/// A packet's header, or an owner's request.
using Header = std::array<uint32_t, 2>;

struct Packet {
  bool isWrite = false;
  /// A tile's last packet must be such a read.
  bool isLastRead = false;
  /// In the tile's memory. For a write, its header does not tell.
  uint32_t address = 0;
  uint64_t hostOffset = 0;
  /// None in a close, whose reply says that the tile's writes are done.
  uint32_t bytes = 0;

  bool isClose() const { return bytes == 0; }
  /// What arrives at `address`.
  uint32_t getReplyBytes() const { return isWrite ? 0 : isClose() ? 4 : bytes; }
};

/// Whether `header` is an XREQ, and so no packet's.
constexpr bool isRequest(Header header) { return header[0] >> 24 == 0; }

/// The tiles that an XREQ names, if `tile` may send it.
Expected<SmallVector<int>> decodeRequest(int tile, Header header);
/// The packet that `header` opens, if `tile` may send it.
Expected<Packet> decodePacket(int tile, Header header);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_HOST_PACKET_H
