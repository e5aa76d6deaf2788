//===- CutSums.h - The open cuts on some carriers ---------------*- C++ -*-===//
//
// Band k is the depths above cut k - 1, up to and with cut k. A carrier's state
// on cut k is the sum of the changes that attempts in bands up to k made. Those
// come in runs, and the sum of a run is the state at its end less the state at
// its start. So the loop reports a carrier only when its band changes, and a
// cut adds the state when the carrier leaves it and subtracts it on a return.
// This holds in whatever order commuting attempts run.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_CUTSUMS_H
#define TILE_LIB_UNIVERSE_ENGINE_CUTSUMS_H

#include "Partition.h"

#include <deque>
#include <mutex>

namespace tile::universe {

/// The most that one sweep may raise the greatest depth.
constexpr int64_t kMaxGrowth = oph::kBandTableSize / 4;

/// The band of depths that no attempt may have.
constexpr int32_t kNoBand = -1;

llvm::Error makeDepthError(int64_t sweep);

class CutSums {
public:
  CutSums(const oph::LoopInterface &law, Interval carriers)
      : law(law), carriers(carriers) {}

  /// Drops the cuts before `index`, or skips them.
  void closeBefore(int64_t index);
  llvm::Error openBefore(int64_t index, int64_t sweep);
  int64_t getNextIndex() const { return oldest + cuts.size(); }

  /// Takes in rows of the journal; threads may, for different carriers. A cut
  /// that they pass opens then. Nothing is lost, as no attempt was deeper
  /// before.
  llvm::Error absorb(ArrayRef<int32_t> words, int64_t sweep);

  /// Turns the current loads, or clocks, of the carriers from `first` on into
  /// those on a cut, given the carriers' bands.
  void rewindLoads(int64_t cut, int64_t first, ArrayRef<int32_t> bands,
                   MutableArrayRef<char> bytes) const;
  void rewindTicks(int64_t cut, int64_t first, ArrayRef<int32_t> bands,
                   MutableArrayRef<char> bytes) const;

  /// Sets the state on a cut of carriers whose band is beyond it.
  void setLoads(int64_t cut, int64_t first, ArrayRef<char> bytes);
  void setTicks(int64_t cut, int64_t first, ArrayRef<char> bytes);

private:
  /// What a cut adds to a carrier's current state, in wrapping arithmetic.
  struct Sum {
    std::array<uint8_t, oph::kPortsPerCarrier> loads;
    uint32_t ticks;
  };

  Sum *getSums(int64_t cut, int64_t first) const {
    return cuts[cut - oldest].get<Sum>() + (first - carriers.begin);
  }

  const oph::LoopInterface &law;
  Interval carriers;
  std::mutex mutex;
  std::deque<Pages> cuts;
  int64_t oldest = 0;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_CUTSUMS_H
