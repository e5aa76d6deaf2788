//===- LoadedTile.h - A tile's image in its memory --------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_LOADEDTILE_H
#define TILE_LIB_SIMULATOR_LOADEDTILE_H

#include "Fabric/Memory.h"
#include "tile/Package/Package.h"

namespace tile::sim {

/// What stays on a tile from one call to the next.
struct LoadedTile {
  /// The segment that holds `address`, if there is one and it is of `kind`.
  const Segment *findSegment(SegmentKind kind, uint32_t address) const;
  /// The kernel that `segment` holds, as an index in DebugInfo::routines.
  std::optional<uint32_t> getKernel(const Segment &segment) const;

  uint8_t *at(uint32_t address) const { return sram->at(tile, address); }
  uint32_t *wordAt(uint32_t address) const {
    return sram->wordAt(tile, address);
  }

  const Sram *sram = nullptr;
  const DebugInfo *debug = nullptr;
  const TileImage *image = nullptr;
  /// Physical.
  int tile = 0;
  const ipu::AmpFlags *ampFlags = nullptr;
  /// Those that are not empty, by address.
  std::vector<const Segment *> segments;
  AddressRanges rows;

  /// What rows may touch.
  Permissions permissions;
  /// Where the program may store: in the runtime's state. Kernels may also
  /// store in data other than parameters, and run-time routines also in rows.
  AddressRanges programStores, kernelStores, routineStores;

  /// Counts the patches that its rows have had.
  uint64_t revision = 0;
};

/// Copies each image of `package`, which must verify, into `sram`. Both must
/// outlive the tiles, which are in the order of the images.
std::vector<LoadedTile> loadTiles(const Package &package, const Sram &sram);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_LOADEDTILE_H
