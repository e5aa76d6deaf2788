//===- Reports.h - What attempts tell a run ---------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_REPORTS_H
#define TILE_LIB_UNIVERSE_ENGINE_REPORTS_H

#include "Law/Contract.h"
#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <vector>

namespace tile::universe {

// An attempt is twice its seam plus its coin.
inline int32_t getSeam(uint32_t attempt) { return attempt >> 1; }
inline int32_t getCoin(uint32_t attempt) { return attempt & 1; }

/// The row of an event. Its position is the place of `attempt` in the sweep.
template <typename Row>
struct Reported : Row {
  uint32_t attempt;
};

/// What the record of a sweep holds of one attempt.
struct RecordedAttempt {
  uint32_t attempt;
  int32_t depth;
  int8_t current, contrast, total, twist, energy;
};

/// What to report of some attempts, besides what the law was compiled for.
struct Orders {
  /// The sweep that they belong to.
  int64_t sweep = 0;
  bool isRecorded = false;
  bool hasInternalTwists = false;
};

/// What some consecutive attempts reported, in their order.
struct Window {
  /// Its attempts are `size` from place `start` of `sweep` on.
  int64_t sweep = 0, start = 0, size = 0;

  ArrayRef<Reported<TwistRow>> twists;
  ArrayRef<Reported<TapeRow>> tapes;
  /// One for each attempt, if the sweep is recorded.
  ArrayRef<RecordedAttempt> records;

  /// The sum of the releases' drops, and that of the positive ones.
  int64_t drop = 0, positiveDrop = 0;
  /// Releases are many and their order seldom matters, so it takes a call.
  function_ref<std::vector<ReleaseRow>()> listReleases;
};

using WindowReader = function_ref<llvm::Error(const Window &)>;

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_REPORTS_H
