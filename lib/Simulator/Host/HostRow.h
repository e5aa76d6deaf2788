//===- HostRow.h - What one tile sends in a host phase ----------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_HOST_HOSTROW_H
#define TILE_LIB_SIMULATOR_HOST_HOSTROW_H

#include "../Fabric/Memory.h"
#include "Packet.h"
#include "tile/Simulator/Processor/Processor.h"

namespace tile::sim {

/// A tile as it waits at the entry barrier of a host phase.
struct HostRowCall {
  int tile = 0;
  /// The row's address, and that of the barrier in it.
  uint32_t address = 0, barrier = 0;
  bool isMaster = false;
  /// Exchange rows change it unseen by the processor.
  bool isOutgoingBaseZero = false;
};

struct HostRow {
  int tile = 0;
  /// The tiles that its XREQ names, if it sends one.
  SmallVector<int, 0> targets;
  SmallVector<Packet, 0> packets;
  /// The address of its exit barrier.
  uint32_t exit = 0;
};

/// Runs a row from its entry barrier up to its exit barrier, and checks the
/// rules that involve no other tile. It moves no data.
Expected<HostRow> runHostRow(const HostRowCall &call, const Sram &sram,
                             processor::Processor &processor);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_HOST_HOSTROW_H
