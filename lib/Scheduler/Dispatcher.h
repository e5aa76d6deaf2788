//===- Dispatcher.h - The order in which jobs are placed --------*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_DISPATCHER_H
#define TILE_LIB_SCHEDULER_DISPATCHER_H

#include "Jobs.h"
#include "tile/Scheduler/Schedule.h"

namespace tile::scheduler {

/// No message starts after this time, which keeps all times within 32 bits.
constexpr int32_t kMaxStart = 1 << 30;

/// How the tiles that are free next choose their next sender.
struct Policy {
  /// Whether one class of traffic is placed after the other.
  bool staged = true;
  /// The cycles that they wait for the sender whose turn it is.
  int32_t patience = 0;
  /// How many senders they consider otherwise.
  int lookahead = 1;
  /// How many items they take from a sender before they choose again.
  int32_t burst = INT32_MAX;
  /// What a cycle of a sender's remaining work counts for, against one cycle of
  /// waiting.
  float urgency = 0;
  /// If they would wait longer than this, they let others choose first.
  int32_t deferral = INT32_MAX;
  bool mergeControls = true;
};

struct Dispatched {
  Schedule schedule;
  int32_t horizon = 0;
};

/// Places every job, unless the horizon would exceed `limit`.
std::optional<Dispatched> dispatch(const JobList &list, const Policy &policy,
                                   int32_t limit);

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_DISPATCHER_H
