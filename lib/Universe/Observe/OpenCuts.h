//===- OpenCuts.h - The cuts that attempts can still change -----*- C++ -*-===//
//
// Band k is the depths above cut k - 1, up to and with cut k. A carrier's state
// on cut k is the sum of the changes that attempts in bands up to k made. Those
// come in runs, and the sum of a run is the state at its end less the state at
// its start. So the loop reports a carrier only when its band changes, and a
// cut adds the state when the carrier leaves it and subtracts it on a return.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_UNIVERSE_OBSERVE_OPENCUTS_H
#define TILE_LIB_UNIVERSE_OBSERVE_OPENCUTS_H

#include "Census.h"
#include "tile/Universe/RunDirectory.h"

#include <deque>

namespace tile::universe {

/// The most that one sweep may raise the greatest depth.
constexpr int64_t kMaxGrowth = oph::kBandTableSize / 4;

/// The rising list of depths at which a run cuts.
class CutDepths {
public:
  explicit CutDepths(const Config &config);

  bool empty() const { return step == 0; }
  int64_t operator[](int64_t cut) const;

  /// Returns the first cut that holds an attempt of `depth`.
  int64_t getBand(int64_t depth) const;

private:
  /// The depths up to and with the first of the evenly spaced ones.
  std::vector<int64_t> early;
  int64_t step;
};

/// The loads and clocks on a cut, or at the end of a run.
struct Slice {
  static Slice readCurrent(const Engine &engine);

  std::vector<int8_t> loads;
  std::vector<int32_t> ticks;
};

class OpenCuts {
public:
  OpenCuts(const Config &config, Engine &engine);

  /// Opens the cuts that `sweep` is likely to reach.
  llvm::Error beginSweep(int64_t sweep, const Extremes &depth,
                         int64_t maxGrowth);

  /// Takes in the engine's journal. A cut that the sweep reaches unexpectedly
  /// opens then; nothing is lost, as no attempt was deeper before.
  llvm::Error absorb(const Chunk &chunk);

  size_t size() const { return cuts.size(); }
  int64_t getNextIndex() const { return oldest + cuts.size(); }
  std::vector<int32_t> getOpenDepths() const;

  struct Closed {
    int64_t index, openedSweep;
    Slice slice;
  };

  /// Closes the oldest cut, if no attempt can reach it any more.
  std::optional<Closed> closeOldest(int64_t leastDepth);

  void save(NpzWriter &arrays) const;

  /// Restores the open cuts, which follow `closed` others.
  llvm::Error restore(ArrayReader &arrays, int64_t closed);

  const CutDepths depths;

private:
  /// What a cut adds to a carrier's current state, in wrapping arithmetic.
  struct Sum {
    std::array<uint8_t, oph::kPortsPerCarrier> loads;
    uint32_t ticks;
  };

  struct Cut {
    Sum *getSums() const { return reinterpret_cast<Sum *>(memory.data()); }

    int64_t openedSweep;
    Pages memory;
  };

  llvm::Error openBefore(int64_t index, int64_t sweep);

  /// Returns the state of some carriers on the open cut at `place`.
  Slice read(size_t place, int64_t first, int64_t count) const;

  Engine &engine;
  std::deque<Cut> cuts;
  int64_t oldest = 0;
  bool hasBands = false;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_OBSERVE_OPENCUTS_H
