//===- OpenCuts.h - The cuts that attempts can still change -----*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_OBSERVE_OPENCUTS_H
#define TILE_LIB_UNIVERSE_OBSERVE_OPENCUTS_H

#include "Census.h"
#include "tile/Universe/RunDirectory.h"

#include <deque>

namespace tile::universe {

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

/// The loads and clocks on an open cut, or now.
struct Slice {
  explicit Slice(const Engine &engine, int64_t cut = FieldKey::kNow)
      : loads(engine.getFieldOnCut(kLoadField, cut)),
        ticks(engine.getFieldOnCut(kTicksField, cut)) {}

  Field loads, ticks;
};

/// Decides when cuts open and close. The engine keeps their states.
class OpenCuts {
public:
  OpenCuts(const Config &config, Engine &engine);

  /// Opens the cuts that `sweep` is likely to reach.
  llvm::Error beginSweep(int64_t sweep, const Extremes &depth,
                         int64_t maxGrowth);

  /// Learns of the cuts that `sweep` has reached unexpectedly.
  llvm::Error endSweep(int64_t sweep);

  size_t size() const { return openedSweeps.size(); }
  int64_t getNextIndex() const { return oldest + size(); }
  std::vector<int32_t> getOpenDepths() const;

  struct Complete {
    int64_t index, openedSweep;
    Slice slice;
  };

  /// Returns the oldest cut, if no attempt can reach it any more.
  std::optional<Complete> findComplete(int64_t leastDepth) const;
  void closeOldest();

  void save(NpzWriter &arrays) const;

  /// Restores the open cuts, which follow `closed` others.
  llvm::Error restore(ArrayReader &arrays, int64_t closed);

  const CutDepths depths;

private:
  llvm::Error openBefore(int64_t index, int64_t sweep);
  void dropClosed();

  template <typename T>
  void saveField(NpzWriter &arrays, StringRef name, StringRef field) const;
  void restoreField(ArrayReader &arrays, StringRef name, StringRef field);

  Engine &engine;
  std::deque<int64_t> openedSweeps;
  int64_t oldest = 0;
  /// The depth at which the engine's table of bands starts, once it has one.
  std::optional<int32_t> firstDepth;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_OBSERVE_OPENCUTS_H
