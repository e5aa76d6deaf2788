//===- Phase.h - An exchange phase on the simulated fabric ------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_FABRIC_PHASE_H
#define TILE_LIB_SIMULATOR_FABRIC_PHASE_H

#include "Sender.h"
#include "tile/Simulator/Fabric/Activity.h"

#include <memory>

namespace tile::sim {

/// The rows of all tiles, decoded and checked once and then run any number of
/// times. Each `calls` has an entry for every physical tile.
class Phase {
public:
  /// Checks every rule that does not depend on source addresses.
  static Expected<std::unique_ptr<Phase>> decode(ArrayRef<RowCall> calls);
  /// Whether `calls` name the same rows and destinations as when decoded.
  bool isDecodedFrom(ArrayRef<RowCall> calls) const;

  /// Checks the remaining rules for one execution. After an error the phase is
  /// of no more use.
  Error bind(ArrayRef<RowCall> calls);
  /// Moves the bytes of the execution that was last bound.
  void run(const Sram &sram) const;

  int64_t getHorizon() const { return horizon; }
  /// The most cycles for which one tile's lane or its stores are busy.
  int64_t getBusiest() const;
  const Row &getRow(int tile) const { return rows[tile]; }
  ArrayRef<Store> getStores(int tile) const { return stores[tile]; }
  ArrayRef<uint32_t> getSourceAddresses(int tile) const {
    return senders[tile]->getAddresses();
  }
  /// In order of their starts.
  std::vector<TraceActivity> getActivities(int tile) const;

private:
  Error readRows();
  Error checkLane(int tile) const;
  Error checkAudiences() const;
  void captureSources(const Sram &sram, MutableArrayRef<uint8_t *> payloads,
                      std::vector<uint8_t> &buffer) const;

  std::vector<RowCall> decodedCalls;
  std::vector<Row> rows;
  /// The number of each tile's first message, and then of all messages.
  std::vector<uint32_t> firstMessages;
  std::vector<std::vector<Store>> stores;
  std::vector<std::optional<Sender>> senders;
  int64_t horizon = 0;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_FABRIC_PHASE_H
