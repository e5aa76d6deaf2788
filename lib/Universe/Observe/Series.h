//===- Series.h - Snapshots at a fixed cadence ------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_OBSERVE_SERIES_H
#define TILE_LIB_UNIVERSE_OBSERVE_SERIES_H

#include "Engine/Engine.h"
#include "tile/Universe/RunDirectory.h"

namespace tile::universe {

/// The snapshots of the block that is being filled.
class Series {
public:
  /// A block ends once its arrays have this many bytes.
  static constexpr int64_t kBlockBytes = 1 << 28;

  Series(const Config &config, Engine &engine);

  /// Returns the bytes that a snapshot adds to a block.
  static int64_t getSnapshotBytes(const Config &config);

  /// Takes a snapshot after `sweeps` sweeps, and starts the event counts anew.
  void takeSnapshot(int64_t sweeps);
  void resetCounts();

  ArrayRef<int64_t> getSweeps() const { return block.sweeps; }
  bool isFull() const {
    return std::ssize(block.sweeps) * getSnapshotBytes(config) >= kBlockBytes;
  }

  /// Returns the block's file, and starts the next block.
  NpzWriter takeBlock();

  /// Adds or restores the unfinished block and the event counts, which a
  /// regular checkpoint has no room for.
  void save(NpzWriter &arrays) const;
  void restore(ArrayReader &arrays);

private:
  /// Each array has a row for each snapshot.
  struct Block {
    std::vector<int64_t> sweeps;
    std::vector<int16_t> cells;
    std::vector<uint16_t> currents, descents;
    std::vector<int32_t> coarseSums;
    std::vector<int8_t> ports, charges;
  };

  /// Calls `visit(name, values, columns)` for the arrays besides the sweeps.
  template <typename BlockType, typename Visit>
  static void forEachArray(const Config &config, BlockType &block, Visit visit);

  const Config &config;
  Engine &engine;
  Block block;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_OBSERVE_SERIES_H
