//===- Lanes.h - Which loop of a nest fills the vectors ---------*- C++ -*-===//

#ifndef TILE_LIB_VECTORIZER_LANES_H
#define TILE_LIB_VECTORIZER_LANES_H

#include "LoopNest.h"

namespace tile::vectorizer {

struct Lanes {
  int count = 1;
  /// With several lanes, the loop whose trips they are.
  int loop = -1;
  /// The trips of a parallel loop, at either end, that are left to other calls.
  int64_t head = 0, tail = 0;

  bool reduce(const LoopNest &nest) const { return loop >= nest.numParallel; }
  /// The streams that differ from lane to lane.
  StreamSet getMoved(const LoopNest &nest) const {
    return count > 1 ? nest.loops[loop].getMoved() : 0;
  }
};

/// Picks the lanes that promise the fewest cycles. If `count` does not divide
/// what is left of the loop, the last vector may safely run past its end.
Lanes chooseLanes(const LoopNest &nest, const BodyTraits &traits);

/// If the lanes of `stream` are adjacent, the most bytes up to `widest` that
/// one aligned access can move. Otherwise 0.
int getGranule(const LoopNest &nest, Lanes lanes, int stream,
               int widest = kPairBytes);

/// Roughly, the issue slots that it takes to access the streams `moved`, and to
/// compute what depends on them, for one vector.
int estimateSlots(const LoopNest &nest, const BodyTraits &traits, Lanes lanes,
                  StreamSet moved);

/// Roughly, the cycles that a call adds to those of its loops.
constexpr int kCallCycles = 150;
/// Roughly, the slots that it takes to enter and leave an inner loop.
constexpr int kLoopSlots = 10;

} // namespace tile::vectorizer

#endif // TILE_LIB_VECTORIZER_LANES_H
