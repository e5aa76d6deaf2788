//===- Channels.h - Jobs, grouped by receivers and by sender ----*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_CHANNELS_H
#define TILE_LIB_SCHEDULER_CHANNELS_H

#include "Jobs.h"

namespace tile::scheduler {

/// A range of jobs from one sender to one channel, in order of destination
/// address. Sent back to back they share a mux window. A job that depends on
/// another is a stream of its own.
struct Stream {
  uint32_t channel;
  uint32_t begin, end;
};

/// The streams that go, at one width, to one group of tiles.
struct Channel {
  /// A range of ChannelList::streams, which is in order of sender.
  uint32_t begin = 0, end = 0;
  /// Channels of one stage are alike, and seldom share a tile.
  int stage = 0;
};

struct ChannelList {
  /// Sorts the jobs of `list` into streams.
  explicit ChannelList(JobList &list);

  std::vector<Channel> channels;
  std::vector<Stream> streams;
  bool hasSeveralStages = false;
  /// Whether each channel's streams are also in order of destination address.
  bool isInAddressOrder = true;
  /// Whether some tile sends paired messages to several channels.
  bool sharesPairedSenders = false;
  /// Whether some tile is in more groups than the stages can keep apart.
  bool isTangled = false;
};

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_CHANNELS_H
