//===- Jobs.h - Transfers, cut into what a message can carry ----*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_JOBS_H
#define TILE_LIB_SCHEDULER_JOBS_H

#include "Window.h"

#include "llvm/ADT/BitVector.h"

namespace tile::scheduler {

/// No message starts after this time, which keeps all times within 32 bits.
constexpr int32_t kMaxStart = 1 << 30;
/// About what a word needs to arrive, over a middling route.
constexpr int32_t kLatency = 130;

struct Receiver {
  int tile;
  /// Where the job's first word goes.
  uint32_t address;
  /// An index into the transfer's destinations.
  uint32_t destination;
};

/// Words of one transfer that go to distinct tiles, all at once and at one
/// width. A job becomes one message, or several if its length demands it.
struct Job {
  uint32_t transfer = 0;
  uint32_t offset = 0;
  uint32_t words = 0;
  /// The address of its first word, in iteration 0.
  uint32_t source = 0;
  /// A range of JobList::receivers, which is in order of tile.
  uint32_t firstReceiver = 0;
  uint16_t numReceivers = 0;
  int16_t sender = 0;
  bool paired = false;
  /// Whether the outgoing base must be m6 rather than zero.
  bool usesM6 = false;
  /// Whether its source moves apart from m6.
  bool isPatched = false;
  /// Whether its sender is among its receivers.
  bool loopsBack = false;
  /// Whether another job must be placed before it.
  bool isDependent = false;
  /// The destination that sends the words on, or -1 if the source sends them.
  int32_t relay = -1;
  /// The elements that it reads, in any iteration.
  ElementMask reads = 0;

  /// About how long the longest chain of jobs takes that must follow it.
  int32_t tail = 0;

  int32_t getItems() const { return paired ? words / 2 : words; }
  bool mayShareSend() const { return !isPatched && !loopsBack; }
};

/// An order that the contents of memory impose on two jobs.
struct Dependency {
  enum Kind : uint8_t { ReadAfterWrite, WriteAfterRead, WriteAfterWrite };

  uint32_t earlier, later;
  Kind kind;

  auto operator<=>(const Dependency &) const = default;
};

struct JobOptions {
  /// Whether whole pairs may take 64-bit items.
  bool pair = true;
  /// Empty, or a bit for each transfer that stays ordinary nevertheless.
  llvm::BitVector unpaired;
};

/// The jobs of a phase.
struct JobList {
  /// Every transfer of `phase` must have a destination besides its source.
  JobList(const ExchangePhase &phase, const JobOptions &options);

  /// Moves job `order[i]` to position i, and its receivers likewise, so that
  /// jobs which are placed together lie together in memory.
  void reorder(ArrayRef<uint32_t> order);

  ArrayRef<Receiver> getReceivers(const Job &job) const {
    return ArrayRef(receivers).slice(job.firstReceiver, job.numReceivers);
  }
  /// The address of the job's first word.
  uint32_t getSource(const Job &job, int iteration) const;
  /// The number of iterations that may differ in getSource().
  int getNumSources(const Job &job) const;
  bool hasContention() const {
    return llvm::any_of(contended, std::identity());
  }

  const ExchangePhase &phase;
  std::vector<Job> jobs;
  std::vector<Receiver> receivers;
  /// In order of the earlier job.
  std::vector<Dependency> dependencies;
  /// For each tile, whether it enters the phase with m6 as its outgoing base.
  std::vector<bool> hasM6;
  /// For each tile, the elements that are both read and stored to.
  std::vector<ElementMask> contended;
};

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_JOBS_H
