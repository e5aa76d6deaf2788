//===- HostPhase.h - One batch between the host and the tiles ---*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_HOST_HOSTPHASE_H
#define TILE_LIB_SIMULATOR_HOST_HOSTPHASE_H

#include "HostRow.h"

namespace tile::sim {

/// What the host expects of a phase.
struct Batch {
  bool isOutput = false;
  /// All pages end to end, as packets see them.
  MutableArrayRef<uint8_t> pages;
  /// The parts of `pages` that the host copies.
  std::vector<AddressRange> slices;
};

/// Checks the rows of all tiles against one another and against `batch`, and
/// moves their packets. Returns the bytes in those.
Expected<int64_t> runHostPhase(ArrayRef<HostRow> rows, const Batch &batch,
                               const Sram &sram);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_HOST_HOSTPHASE_H
