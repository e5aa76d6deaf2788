//===- LoadedTile.h - A tile's image in its memory --------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_LOADEDTILE_H
#define TILE_LIB_SIMULATOR_LOADEDTILE_H

#include "Fabric/Memory.h"
#include "tile/Package/Package.h"

namespace tile::sim {

/// What stays on a tile from one call to the next.
struct LoadedTile {
  /// What is asked of a segment at every call, close together.
  struct Extent {
    uint32_t begin = 0, end = 0;
    SegmentKind kind = {};
    /// The kernel that it holds, as an index in DebugInfo::routines.
    std::optional<uint32_t> kernel;
  };

  /// The segment that holds `address`, if there is one and it is of `kind`.
  const Segment *findSegment(SegmentKind kind, uint32_t address) const;
  const Extent *findExtent(SegmentKind kind, uint32_t address) const;
  bool isInProgram(uint32_t address) const {
    return (address >= program.begin && address < program.end) ||
           findExtent(SegmentKind::Program, address);
  }

  /// Writes the image to memory, as the boot loader does. Data memory that the
  /// image does not fill is left alone.
  void writeImage() const;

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
  std::vector<Extent> extents;
  /// Most searches are for a program that is one segment.
  Extent program;
  AddressRanges rows;
  /// The address of each `sync` that enters a phase of the program, in order.
  std::vector<uint32_t> phaseSites;

  /// What the program's rows may touch, and what the host program's may.
  Permissions permissions, relayPermissions;
  /// Where the program may store: in the runtime's state. Kernels may also
  /// store in data other than parameters, and run-time routines also in rows.
  AddressRanges programStores, kernelStores, routineStores;
  /// The data memory that need not last from one call to the next.
  AddressRanges temporaries;

  /// Counts the patches that its rows have had.
  uint64_t revision = 0;
};

/// Describes each tile of `package`, which must verify, and then `idle` if it
/// is given. All arguments must outlive the tiles.
std::vector<LoadedTile> describeTiles(const Package &package,
                                      const TileImage *idle, const Sram &sram);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_LOADEDTILE_H
