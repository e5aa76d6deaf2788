//===- Phase.h - An exchange phase on the simulated fabric ------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_FABRIC_PHASE_H
#define TILE_LIB_SIMULATOR_FABRIC_PHASE_H

#include "Sender.h"
#include "tile/Simulator/Fabric/Activity.h"

#include <memory>

namespace tile::sim {

/// The rows of all tiles, decoded and checked once and then run any number of
/// times. Each `calls` has an entry for every physical tile. A program keeps
/// all its phases, so the tiles that sit one out take no memory in it.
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
  /// Each of these is empty for a tile that sits out.
  const Row &getRow(int tile) const;
  ArrayRef<Store> getStores(int tile) const;
  ArrayRef<uint32_t> getSourceAddresses(int tile) const;
  /// In order of their starts.
  std::vector<TraceActivity> getActivities(int tile) const;

private:
  /// What one tile does.
  struct Part {
    int tile;
    uint32_t rowAddress, incomingBase;
    /// The number of its first message, among those of all tiles.
    uint32_t firstMessage;
    Row row;
    std::vector<Store> stores;
    std::optional<Sender> sender;
  };

  const Part *findPart(int tile) const;
  void captureSources(const Sram &sram, MutableArrayRef<uint8_t *> payloads,
                      std::vector<uint8_t> &buffer) const;

  /// In order of their tiles.
  std::vector<Part> parts;
  int64_t horizon = 0;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_FABRIC_PHASE_H
