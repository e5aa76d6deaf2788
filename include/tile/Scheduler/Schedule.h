//===- Schedule.h - When each word of a phase departs -----------*- C++ -*-===//
//
// A schedule refers to a phase's transfers and holds no address, so it can be
// checked again, and its rows derived again, after buffers have moved.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SCHEDULER_SCHEDULE_H
#define TILE_SCHEDULER_SCHEDULE_H

#include "tile/Target/Machine/ExchangeProblem.h"
#include "tile/Target/Machine/ExchangeRows.h"
#include "tile/Target/Machine/TimedRow.h"

namespace tile {

/// A run of one transfer's words, sent once to some of its destinations.
struct ScheduledMessage {
  /// An index into the phase's transfers.
  uint32_t transfer = 0;
  /// The words [offset, offset + words) of that transfer.
  uint32_t offset = 0;
  uint32_t words = 0;
  /// When the first item departs, on the sender's clock.
  int32_t start = 0;
  bool paired = false;
  /// Ascending indices into the transfer's destinations. Empty means all.
  SmallVector<uint32_t, 0> receivers;
  /// The destination that sends the words on, if the source does not send them.
  /// This is how a source gets its own words into an element that they are read
  /// from.
  std::optional<uint32_t> relay;

  uint32_t getItems() const { return paired ? words / 2 : words; }

  bool operator==(const ScheduledMessage &) const = default;
};

struct ScheduledBaseWrite {
  int tile = 0;
  int32_t start = 0;
  /// Whether the outgoing base becomes m6 rather than zero.
  bool fromM6 = false;

  bool operator==(const ScheduledBaseWrite &) const = default;
};

/// Neither list needs to be in any order.
struct Schedule {
  std::vector<ScheduledMessage> messages;
  std::vector<ScheduledBaseWrite> baseWrites;

  bool operator==(const Schedule &) const = default;
};

/// Returns each logical tile's m6, if it has moving sources. It is the lowest
/// address, rounded down to 8, of the largest group of them that move together,
/// and it moves with them. The tile's other moving sources are patched.
std::vector<std::optional<AddressSequence>>
getMovingBases(const ExchangePhase &phase);

/// Checks that `schedule`, which may hold anything, carries out `phase` within
/// the fabric's rules at the present addresses. `phase` must verify. Where the
/// rows will lie is not checked.
llvm::Error verify(const Schedule &schedule, const ExchangePhase &phase);

/// Returns the row of each of the kNumTiles logical tiles. No time is moved.
/// `schedule` must verify.
std::vector<TimedRow> getTimedRows(const Schedule &schedule,
                                   const ExchangePhase &phase);

/// Encodes the active ones of `rows`, all at `address`.
llvm::Expected<PhaseRows> assembleRows(ArrayRef<TimedRow> rows,
                                       uint32_t address, int iterations);

/// The longest duration.
int32_t getHorizon(ArrayRef<TimedRow> rows);

} // namespace tile

#endif // TILE_SCHEDULER_SCHEDULE_H
