//===- HostBatches.h - Cuts what tiles move into batches --------*- C++ -*-===//
//
// A host phase moves one batch: at most one piece for each tile, which passes
// through that tile's slot of the host's pages. Tile numbers are physical.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PACKAGE_HOSTBATCHES_H
#define TILE_PACKAGE_HOSTBATCHES_H

#include "tile/Package/HostExchange.h"
#include "tile/Support/LLVM.h"

namespace tile::host {

/// Bytes that a tile moves one after the other.
struct Stream {
  /// Those of them that come from a call's file, or go to it.
  struct Part {
    uint64_t offset = 0, fileOffset = 0, size = 0;
  };

  int tile = 0;
  uint64_t size = 0;
  /// By ascending offset.
  std::vector<Part> parts = {};
};

struct Piece {
  int tile = 0;
  /// Its stream's index, and where it lies in that.
  uint32_t stream = 0;
  uint64_t offset = 0;
  uint32_t size = 0;
};

/// By ascending tile.
using Batch = std::vector<Piece>;

/// Cuts each stream into full pieces and a remainder. Batch b has piece b of
/// every tile that has so many.
std::vector<Batch> cutBatches(ArrayRef<Stream> streams);

/// Gives a slot to each tile that has a piece in any call.
class Slots {
public:
  explicit Slots(std::vector<int> tiles);

  uint32_t lookup(int tile) const;
  /// Describes the pages that hold them. It has no call yet.
  HostExchange createExchange() const;
  /// Appends the batches of `streams` to `file`.
  void addBatches(ArrayRef<Stream> streams, HostFile &file) const;

private:
  std::vector<int> tiles;
};

} // namespace tile::host

#endif // TILE_PACKAGE_HOSTBATCHES_H
