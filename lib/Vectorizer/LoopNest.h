//===- LoopNest.h - A nest in the form that is easy to rewrite --*- C++ -*-===//

#ifndef TILE_LIB_VECTORIZER_LOOPNEST_H
#define TILE_LIB_VECTORIZER_LOOPNEST_H

#include "tile/Vectorizer/Vectorizer.h"

#include "llvm/ADT/Sequence.h"

namespace tile::vectorizer {

/// The smallest store, in bytes.
constexpr int kWordBytes = 4;
/// The widest store, and the widest load outside interleaved memory.
constexpr int kPairBytes = 8;
constexpr int kQuadBytes = 16;

/// A walk, measured in bytes, or a counter.
struct Stream {
  enum class Role : uint8_t { Output, Input, Table, Counter };

  Role role;
  /// Of an element.
  int bytes = 0;
  /// Integer registers are loaded and stored one at a time.
  bool isInteger = false;
  /// For a counter, the offset is its first value.
  planner::Place place;
  /// For a table: the bytes that lookups reach, and a divisor of their offsets.
  int64_t reach = 0, offsetMultiple = 0;
  int64_t slack = 0;
  /// For the partial results of a split reduction: the bytes between shares.
  int64_t shareStride = 0;

  bool isOutput() const { return role == Role::Output; }
  bool isCounter() const { return role == Role::Counter; }
  /// Whether its pointer is moved by its own loads or stores.
  bool isStepped() const { return role <= Role::Input; }
};

struct Loop {
  int64_t extent = 1;
  /// One for each stream.
  SmallVector<int64_t, 4> strides;

  StreamSet getMoved() const;
};

/// The bytes [begin, end) of a buffer.
struct Span {
  int64_t begin = 0, end = 0;
};

/// As planner::Nest.
struct LoopNest {
  SmallVector<Stream, 4> streams;
  SmallVector<Loop, 4> loops;
  int numParallel = 0;
  std::optional<int64_t> limit;
  SmallVector<uint32_t, 2> scalars;
  bool mayConstrainBanks = false;

  /// Walk n is put in buffer n, within kQuadBytes of its start. Nothing more of
  /// a place matters to a kernel.
  static LoopNest get(const planner::Nest &nest, const BodyTraits &traits);

  int getNumLoops() const { return loops.size(); }
  int getNumStreams() const { return streams.size(); }
  ArrayRef<Loop> getParallel() const {
    return ArrayRef(loops).take_front(numParallel);
  }
  ArrayRef<Loop> getReductions() const {
    return ArrayRef(loops).drop_front(numParallel);
  }
  Span getSpan(int stream) const;
  /// Whether the points of the reduction may be taken in any order.
  bool mayReassociate(const BodyTraits &traits) const;

  /// The part in which `loop` runs from `begin` to `end`.
  LoopNest slice(int loop, int64_t begin, int64_t end) const;
  /// Drops loops of one trip, and merges those that continue each other. The
  /// parallel loops come to walk the first output upwards.
  void simplify(const BodyTraits &traits);
};

inline bool contains(StreamSet set, int stream) { return set >> stream & 1; }
StreamSet getMoved(ArrayRef<Loop> loops);
int64_t countPoints(ArrayRef<Loop> loops);

} // namespace tile::vectorizer

#endif // TILE_LIB_VECTORIZER_LOOPNEST_H
