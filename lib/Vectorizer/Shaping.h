//===- Shaping.h - The kernel that a vectorised nest needs ------*- C++ -*-===//

#ifndef TILE_LIB_VECTORIZER_SHAPING_H
#define TILE_LIB_VECTORIZER_SHAPING_H

#include "Lanes.h"

namespace tile::vectorizer {

/// A nest as one kernel runs it.
struct ShapedNest {
  KernelRequest request;
  /// Its loops are those of the request's shape, and count vectors.
  LoopNest nest;
  /// The parallel loops of which each worker gets a single trip, so that the
  /// kernel need not know them.
  SmallVector<Loop, 2> spread;
  /// One for each stream.
  SmallVector<int64_t, 4> laneStrides;
  SmallVector<planner::Call::Operand, 4> operands;
  /// The workers' shares of the outermost reduction loop.
  int reductionWays = 1;
  /// The points in one trip of the masked loop, and those that count in its
  /// last.
  int64_t pointsPerTrip = 0, validPoints = 0;

  /// The workers among which the kernel's parallel loops are cut.
  int countWorkers() const;
  /// The value of StreamShape::start before a worker's share is added.
  int64_t getStart(int stream) const;
  /// The bytes of one vector, or of one lane if they are not adjacent.
  int getWidth(int stream) const;
  /// The bytes that one of its loads or stores moves, if they step the pointer.
  /// Otherwise 1.
  int getStepUnit(int stream) const;
  /// The value of StreamShape::steps, for a worker that has these trips.
  int64_t getStep(int stream, int loop, ArrayRef<int64_t> trips) const;
};

/// Orders, unrolls and masks the loops. `lanes` leaves out no head or tail.
ShapedNest shapeNest(const LoopNest &nest, const BodyTraits &traits,
                     Lanes lanes, int reductionWays = 1);

/// The same with the innermost loop unrolled, if that is a short row whose
/// loads and stores could share instructions.
std::optional<ShapedNest> shapeByRows(const LoopNest &nest,
                                      const BodyTraits &traits, Lanes lanes);

} // namespace tile::vectorizer

#endif // TILE_LIB_VECTORIZER_SHAPING_H
