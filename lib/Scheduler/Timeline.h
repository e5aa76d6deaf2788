//===- Timeline.h - The fabric while a schedule grows -----------*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_TIMELINE_H
#define TILE_LIB_SCHEDULER_TIMELINE_H

#include "Jobs.h"
#include "Occupancy.h"
#include "tile/Scheduler/Schedule.h"

namespace tile::scheduler {

/// The part of a job that one message carries.
struct Piece {
  const Job *job;
  /// In items from the job's start.
  int32_t first, items;
  /// Some or all of the job's, in whole pairs if it is paired.
  ArrayRef<Receiver> receivers;

  uint32_t getByteOffset() const { return first * (job->paired ? 8 : 4); }
  uint32_t getBytes() const { return items * (job->paired ? 8 : 4); }
};

/// When the receivers of a piece are ready for it.
struct Readiness {
  /// The earliest start that they allow.
  int32_t start;
  /// The mean time from departure to store. Adding it to a start gives a time
  /// that can be compared between senders.
  int32_t latency;
};

/// Places messages one at a time. A tile's windows are only appended, so each
/// knows its predecessor. Its messages may go into any gap.
class Timeline {
public:
  /// If it `sharesInstructions`, two controls may take one `sendpicp`, and two
  /// pieces one `send`. Otherwise its rows can always be built.
  Timeline(const JobList &list, bool sharesInstructions);

  /// Returns a piece from item `first` on that can be one message.
  Piece getPiece(const Job &job, int32_t first,
                 int32_t maxItems = kMaxMessageItems) const;
  Readiness getReadiness(const Piece &piece) const;

  /// Returns the first start from `time` on at which the piece fits. `time`
  /// must suit its receivers. If the base must change first, that is estimated.
  int32_t findStart(const Piece &piece, int32_t time) const;
  bool needsBaseWrite(const Job &job) const {
    return tiles[job.sender].baseIsM6 != job.usesM6;
  }
  /// Switches the outgoing base in the first free interval after the last send.
  void switchBase(int sender);
  /// Adds a message at a start that findStart() gave, and that needs no base
  /// write. Returns when its last store has drained.
  int32_t place(const Piece &piece, int32_t start);
  /// Writes the base if the piece needs that, and returns its first start from
  /// `time` on.
  int32_t prepare(const Piece &piece, int32_t time = 0);

  /// No completion of the schedule ends sooner. Once every job is placed, this
  /// is when the last store drains.
  int64_t getLeastHorizon() const { return leastHorizon; }
  /// When the last store that has been placed on `tile` ends.
  int32_t getStoresEnd(int tile) const {
    const Window &last = tiles[tile].lastWindow;
    return last.getStoreTime() + last.items;
  }
  int64_t getItemsToReceive(int tile) const {
    return tiles[tile].itemsToReceive;
  }
  Schedule takeSchedule() { return std::move(schedule); }

private:
  struct ElementUse {
    /// Stores include their drain.
    IntervalSet reads, stores;
  };

  /// A `send` that could go on with further items.
  struct OpenSend {
    int32_t start = 0, end = -1;
    uint32_t nextSource = 0;
    bool paired = false;
  };

  struct Tile {
    IntervalSet lane;
    SlotSet slots;
    Window lastWindow = kNoWindow;
    /// Whether the control that closes lastWindow shares its slot.
    bool closeIsMerged = false;
    /// The outgoing base after the last base write, and when that ends.
    bool baseIsM6 = false;
    int32_t baseSince = 0;
    int32_t lastSendEnd = 0;
    OpenSend openSend;
    int64_t itemsToReceive = 0;
    /// Empty unless the tile has contended elements.
    std::vector<ElementUse> elements;
  };

  static Window getWindow(const Piece &piece, const Receiver &receiver,
                          int32_t start) {
    return kRoutes.getWindow(piece.job->sender, receiver.tile,
                             piece.job->paired, start, piece.items,
                             receiver.address + piece.getByteOffset());
  }
  bool collidesWithItself(const Piece &piece) const;
  bool continuesSend(const Piece &piece, int32_t start) const;
  int32_t skipBusyIntervals(const Piece &piece, int32_t start) const;
  uint64_t getBlockedStarts(const Piece &piece, int32_t start) const;
  uint64_t getBlockedTimes(const Tile &tile, const Window &window,
                           Joint joint) const;
  template <typename Visit>
  void forEachRead(const Piece &, Visit visit) const;
  void addWindow(int tile, const Window &window);
  void record(const Piece &piece, int32_t start);

  const JobList &list;
  bool sharesInstructions;
  bool hasContention;
  std::vector<Tile> tiles;
  Schedule schedule;
  int64_t leastHorizon = 0;
};

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_TIMELINE_H
