//===- Dispatcher.h - The order in which jobs are placed --------*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_DISPATCHER_H
#define TILE_LIB_SCHEDULER_DISPATCHER_H

#include "Channels.h"
#include "Timeline.h"

namespace tile::scheduler {

/// How a channel whose turn it is chooses its next sender.
struct Policy {
  /// Whether one stage is placed after the other.
  bool staged = true;
  /// The cycles that it waits for the next sender in its ring.
  int32_t patience = 0, pairedPatience = patience;
  /// How many senders it considers otherwise.
  uint32_t lookahead = 1;
  /// What a cycle of a sender's remaining work counts for, against one cycle of
  /// waiting.
  double urgency = 0;
  /// Whether jobs go sooner by the length of the chain that depends on them.
  bool favoursChains = false;
  /// Whether its ring is in order of destination address, which saves pointers,
  /// and not of sender, which keeps consecutive routes alike.
  bool byAddress = false;
  /// Whether paired channels start at different places, so that those with the
  /// same senders do not queue up behind each other.
  bool staggered = false;
};

/// Places every job on `timeline`, unless the horizon would exceed `limit`.
bool dispatch(const JobList &list, const ChannelList &layout,
              const Policy &policy, int32_t limit, Timeline &timeline);

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_DISPATCHER_H
