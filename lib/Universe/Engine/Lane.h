//===- Lane.h - One thread's calls of the loop ------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_LANE_H
#define TILE_LIB_UNIVERSE_ENGINE_LANE_H

#include "Deferral.h"
#include "Ranks/Messages.h"
#include "Reports.h"
#include "Share.h"

namespace tile::universe {

struct PlacedRecord {
  uint32_t position;
  RecordedAttempt record;
};

/// What some attempts of a window reported, in no order.
struct Findings {
  /// Keeps the failure of the earliest attempt.
  void fail(int64_t position, llvm::Error error);

  /// Moves all but the releases' rows to or from a message.
  void moveTo(Message &message);
  void addFrom(Message &message);

  std::vector<Reported<TwistRow>> twists;
  std::vector<Reported<TapeRow>> tapes;
  /// The root stores its records in their places instead.
  std::vector<PlacedRecord> records;
  std::deque<ReleaseRow> releases;
  int64_t drop = 0, positiveDrop = 0;

  /// That of a failure which no one attempt has caused is `kLast`.
  static constexpr int64_t kLast = INT32_MAX;
  int64_t failedPosition = INT64_MAX;
  std::string failure;
};

/// What the lanes need to know of the window that they run.
struct Assignment {
  Orders orders;
  int64_t start = 0;
  /// Room for the record of each attempt, on the root.
  RecordedAttempt *records = nullptr;
  /// False while this rank repeats attempts that the root reports.
  bool isReporting = true;
};

/// Runs attempts on a share, and keeps what they report.
class alignas(oph::kCacheLineBytes) Lane {
public:
  Lane(Share &share, const Assignment &assignment, Pages scratch);

  /// Runs `attempts` in their order.
  void run(ArrayRef<uint32_t> attempts, ArrayRef<uint32_t> positions);

  /// Runs what `deferral` allows of `batch`, and appends the rest to `waiting`.
  void runOrDefer(ArrayRef<PlacedAttempt> batch,
                  std::vector<PlacedAttempt> &waiting);

  Deferral deferral;
  /// Room for the attempts that the thread draws.
  Chunk drawn;
  Findings findings;
  /// The sum of each of the law's tallies, which wraps.
  std::vector<uint64_t> tallies;

private:
  void runChunk(ArrayRef<uint32_t> attempts, ArrayRef<uint32_t> positions);
  void keepEvents(const uint32_t *attempts, const uint32_t *positions);
  void keepRecords(const uint32_t *attempts, const uint32_t *positions);

  int64_t getResult(int64_t index) const {
    return scratch.get<int64_t>(law.results)[index];
  }
  ArrayRef<int32_t> getWords(const oph::EventLayout &event) const;

  /// Returns an event's rows; none if the law was compiled without it.
  template <typename Row>
  ArrayRef<Row> getRows() const;

  Share &share;
  const oph::LoopInterface &law;
  const Assignment &assignment;
  Pages scratch;
  Chunk ready;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_LANE_H
