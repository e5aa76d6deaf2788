//===- Sender.h - What one tile reads in a phase ----------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_FABRIC_SENDER_H
#define TILE_LIB_SIMULATOR_FABRIC_SENDER_H

#include "Receiver.h"

namespace tile::sim {

/// A read from one element, by a message whose source the phase also writes.
struct Capture {
  int32_t time;
  /// The message's index in its row, and its bytes before these.
  uint32_t message;
  uint32_t skipped;
  AddressRange range;
  /// The tile's stores that reach the range before it is read, in order.
  SmallVector<uint32_t, 2> earlierStores;
};

/// The source addresses of one tile's messages, which are all that bases and
/// patches can change from one execution of a phase to the next.
class Sender {
public:
  /// `row` and `stores` are the tile's own, and must outlive the sender.
  Sender(int tile, const Row &row, uint32_t firstMessage,
         ArrayRef<Store> stores);

  /// Finds each message's address, and checks those that have changed. After an
  /// error the sender is of no more use.
  Error bind(const RowCall &call);

  ArrayRef<uint32_t> getAddresses() const { return addresses; }
  ArrayRef<Capture> getCaptures() const { return captures; }

private:
  Error readOffsets(ArrayRef<uint32_t> words);
  Error checkSource(uint32_t message, uint64_t address,
                    const Permissions *permissions) const;
  Error checkElementIsFree(int element, int32_t start, int32_t end) const;
  /// The tile's stores that overlap `range`, in order of time.
  SmallVector<uint32_t, 2> findStoresInto(AddressRange range);
  void capture(uint32_t message);

  int tile;
  const Row &row;
  ArrayRef<Store> stores;
  uint32_t storedElements = 0;
  /// For each message, the elements into which the tile itself stores it.
  std::vector<uint32_t> loopbackElements;
  /// The stores by address, each with the highest end up to it. Made on demand.
  std::vector<std::pair<uint32_t, uint32_t>> storesByAddress;

  /// The parts of the last call that decide the addresses.
  struct Binding {
    uint64_t revision;
    uint32_t outgoingBase;
    std::optional<uint32_t> m6;
  };
  std::optional<Binding> bound;
  /// Each message's source: from its base, and in all.
  std::vector<uint32_t> offsets, addresses;
  std::vector<Capture> captures;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_FABRIC_SENDER_H
