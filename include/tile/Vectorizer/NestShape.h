//===- NestShape.h - What a kernel knows of its loops -----------*- C++ -*-===//
//
// All nests of one shape run the same code. Whatever else distinguishes them is
// in the work table. The op mid.nest holds a shape, and documents its meaning.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_VECTORIZER_NESTSHAPE_H
#define TILE_VECTORIZER_NESTSHAPE_H

#include "tile/Target/Layout/Shape.h"

#include <limits>
#include <optional>

namespace tile::vectorizer {

/// Stands for a value that the work table gives.
constexpr int64_t kDynamic = std::numeric_limits<int64_t>::min();

/// A long loop runs in chunks of this many trips, and then does the rest.
constexpr int64_t kChunkTrips = 1 << 15;

/// How a pointer into an operand, or a counter, moves.
struct StreamShape {
  /// What is added to the operand's address at first.
  int64_t start = kDynamic;
  /// One for each loop around the accesses: what is added between two of its
  /// trips, to the pointer as the loops within have left it. A step that a load
  /// or a store makes is counted in accesses, and any other in bytes.
  Index steps;
  /// If the lanes are adjacent: the bytes that one instruction may move.
  /// Otherwise 0.
  int granule = 0;
  /// The lanes lie at a stride from the table. If they are neither gathered nor
  /// adjacent, all have the same element.
  bool gathered = false;

  int getDepth() const { return steps.size(); }
  bool hasLanes() const { return gathered || granule != 0; }
  /// Each lane's access has its elements for both trips of the innermost loop.
  bool gathersPairs() const { return gathered && granule != 0; }
};

struct NestShape {
  /// Outermost first: kDynamic for each rolled loop, and then the trips of the
  /// unrolled ones, which are all reductions.
  Index trips;
  /// At least 1. The other loops are reductions.
  int numParallel = 1;
  int lanes = 1;
  /// The lanes are points of the reduction, not of a parallel loop.
  bool lanesReduce = false;
  /// The rolled reduction loop in whose last trip only some points count.
  std::optional<int> maskedLoop;
  /// The innermost rolled loop may have more trips than `rpt` can count.
  bool isLong = false;
  /// Outputs, inputs and counters. The first two are the kernel's operands.
  SmallVector<StreamShape, 4> streams;
  int numScalars = 0;

  int getNumLoops() const { return trips.size(); }
  int getNumRolled() const;
  /// Whether the step of `loop` is added after a rolled loop within it, rather
  /// than by an access.
  bool isFixUp(int stream, int loop) const {
    return loop + 1 < std::min(streams[stream].getDepth(), getNumRolled());
  }
};

/// What one word of a worker's block means.
struct Word {
  enum class Kind : uint8_t {
    /// The trips of `loop` that are neither masked nor in chunks, less one. An
    /// idle worker has -1 for loop 0.
    Trips,
    /// The chunks of a long loop, less one.
    Chunks,
    /// The fields of the stream `index`.
    Start,
    Step,
    LaneStride,
    /// How many points of the masked trip count, as an F32.
    Valid,
    /// The scalar argument `index`.
    Scalar
  };

  Kind kind;
  int index = 0;
  int loop = 0;

  bool operator==(const Word &) const = default;
};

/// The words of a block, in order.
SmallVector<Word, 16> getWords(const NestShape &shape);

} // namespace tile::vectorizer

#endif // TILE_VECTORIZER_NESTSHAPE_H
