//===- HostRows.h - Packets and rows of host phases -------------*- C++ -*-===//
//
// These are the sequences that osmarks/ipu-stack confirmed on a card, word for
// word; docs/host.md describes them. Tile numbers are physical.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_SUPERVISOR_HOSTROWS_H
#define TILE_TARGET_SUPERVISOR_HOSTROWS_H

#include "tile/Support/LLVM.h"
#include "tile/Target/Machine/Machine.h"

#include <array>
#include <optional>
#include <vector>

namespace tile::host {

/// As the tile sees it.
enum class Direction : uint8_t { Read, Write };

/// The most that a tile moves in one phase, and the size of its slot.
constexpr uint32_t kPieceBytes = 4096;
/// A row sends its request and its headers from here.
constexpr uint32_t kRequestAddress = kHostWindowBegin;
constexpr uint32_t kHeadersAddress = kRequestAddress + 8;
/// The reply that ends a write may land here.
constexpr uint32_t kCloseAddress = kHostWindowBegin + 0x160;
constexpr uint32_t kStagingAddress = kHostWindowBegin + 0x180;
/// Reads must end below this.
constexpr uint32_t kReadableEnd = kHostWindowBegin + kExecutableElementBytes;
/// The mux value that selects the host, before the owner is added.
constexpr uint32_t kHostMux = 0x600;

/// The slots follow the page of the command word.
constexpr uint64_t getHostOffset(uint32_t slot) {
  return uint64_t{kPieceBytes} * (slot + 1);
}

/// The tile that asks the host to serve `tile`. Each owner has 46 tiles.
constexpr int getOwner(int tile) { return tile & 0x3D; }

/// The fewest logical tiles, from 0 on, that include the first `numTiles` and
/// their owners.
constexpr int includeOwners(int numTiles) {
  int owner = toLogical(getOwner(toPhysical(numTiles - 1)));
  return owner < numTiles ? numTiles : getPartner(owner) + 1;
}

/// Bytes that lie in one place on the tile, and in one in the host's pages.
struct Span {
  uint32_t address = 0;
  uint64_t hostOffset = 0;
  uint32_t bytes = 0;
};

/// The packets of a piece.
SmallVector<Span> cutPackets(Direction direction, Span piece);

using Header = std::array<uint32_t, 2>;
enum class PacketKind : uint8_t { Write, Read, LastRead };

/// Nothing, if no header can say `packet`.
std::optional<Header> encodeHeader(PacketKind kind, int tile, Span packet);
/// The empty last read whose reply tells `tile` that its writes are done.
Header encodeClose(int tile, uint32_t address = kCloseAddress);
/// What an owner sends so that `targets` may transfer.
Header encodeRequest(ArrayRef<int> targets);

struct Row {
  /// With its barriers and its return. It overwrites m8.
  std::vector<uint32_t> words;
  /// What must lie at kHeadersAddress.
  std::vector<uint32_t> headers;
};

/// The row of a tile that moves `piece`, which may be empty, and that
/// `requests` if it owns a tile that moves one. Headers must exist for it.
Row buildRow(int tile, Direction direction, Span piece, bool requests);

} // namespace tile::host

#endif // TILE_TARGET_SUPERVISOR_HOSTROWS_H
