//===- Device.h - All tiles, their barriers and their host ------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_DEVICE_H
#define TILE_LIB_SIMULATOR_DEVICE_H

#include "Fabric/Phase.h"
#include "Host/Loader.h"
#include "ProgramRunner.h"

namespace tile::sim {

/// Is told of the part of a host call that the tiles spend in their programs.
class Computation {
public:
  virtual ~Computation() = default;

  /// The cycle from which the programs go on.
  virtual int64_t getCycle() const { return 0; }
  /// All tiles wait, and each runner has its stretch.
  virtual void endStretch() {}
  /// Has the program's phase with this number take place. There is a call for
  /// each physical tile.
  virtual Error runPhase(uint32_t number, ArrayRef<RowCall> calls) = 0;
  virtual void endHostPhase(int64_t /*bytes*/) {}
  /// A phase of the host programs has taken place.
  virtual void endRelay(const Phase &) {}
};

class Device {
public:
  /// Verifies `package`, which must outlive the device.
  static Expected<std::unique_ptr<Device>> load(const Package &package);

  /// Readies the runners for a call. It boots the tiles if it is the first, or
  /// if the last one did not succeed.
  Error beginCall(const HostCall &call, const CallOptions &options,
                  Computation &computation);
  /// Makes that call, and returns its output file.
  Expected<std::vector<uint8_t>>
  finishCall(const HostCall &call, InputFile &input, Computation &computation);

  const Sram &getSram() const { return sram; }
  /// One for each of Package::tiles, once they have booted.
  ArrayRef<LoadedTile> getTiles() const {
    return ArrayRef(tiles).take_front(package.tiles.size());
  }
  MutableArrayRef<ProgramRunner> getRunners() {
    return MutableArrayRef(runners).take_front(package.tiles.size());
  }

private:
  Device(const Package &package, Sram sram);

  void reset();
  void poison();
  Error startUp(Computation &computation);
  Error resume(Computation &computation);
  Expected<size_t> findLeader() const;
  Error runToHostBarrier(Computation &computation);
  Error runRelay(ArrayRef<RowCall> calls, Computation &computation);
  Error runBatch(const Batch &batch, Computation &computation);
  Error checkStep(StringRef step) const;
  void passBarrier();

  const Package &package;
  Sram sram;
  Loader loader;
  /// One tile stands for all that have the idle image. It comes last.
  std::optional<TileImage> idleImage;
  std::vector<LoadedTile> tiles;
  std::vector<ProgramRunner> runners;
  /// The internal phases of the host program.
  std::vector<std::unique_ptr<Phase>> relays;
  /// Whether the tiles wait for the next call.
  bool isParked = false;
  bool hasPoisoned = false;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_DEVICE_H
