//===- Receiver.h - What one tile stores in a phase -------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_FABRIC_RECEIVER_H
#define TILE_LIB_SIMULATOR_FABRIC_RECEIVER_H

#include "Row.h"

namespace tile::sim {

/// Items of one message that are stored in consecutive cycles at consecutive
/// addresses of one element.
struct Store {
  int32_t time;
  uint32_t address : 31;
  uint32_t paired : 1;
  /// The message, numbered over all tiles, and its bytes before these.
  uint32_t message;
  uint16_t skipped;
  uint16_t bytes;

  int32_t getEnd() const { return time + bytes / (paired ? 8 : 4); }
  AddressRange getRange() const { return {address, uint64_t(address + bytes)}; }
};

/// Follows each cycle of a tile's windows back to a message and on to an
/// address. `rows` has every tile's row, and `firstMessages` the number of each
/// one's first message. The stores are in order of time.
Expected<std::vector<Store>> findStores(int tile, const RowCall &call,
                                        ArrayRef<Row> rows,
                                        ArrayRef<uint32_t> firstMessages);

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_FABRIC_RECEIVER_H
