//===- Channels.cpp - Jobs, grouped by receivers and by sender ------------===//

#include "Channels.h"

#include "llvm/ADT/DenseMap.h"

#include <bit>

using namespace tile;
using namespace tile::scheduler;

/// Sums of these identify sets of tiles. Two sets with one sum would only share
/// a channel, which is harmless.
static uint64_t hashTile(int tile) {
  uint64_t hash = (tile + 1) * 0x9E3779B97F4A7C15;
  return ((hash ^ hash >> 29) * 0xBF58476D1CE4E5B9) >> 20;
}

namespace {

/// The tiles of a job, without and with its sender.
struct GroupKeys {
  uint64_t receivers = 0, withSender = 0;
};

} // namespace

static GroupKeys getGroupKeys(const JobList &list, const Job &job) {
  GroupKeys keys;
  bool loopsBack = false;
  for (const Receiver &receiver : list.getReceivers(job)) {
    keys.receivers += hashTile(receiver.tile);
    loopsBack |= receiver.tile == job.sender;
  }
  keys.withSender = keys.receivers;
  if (!loopsBack)
    keys.withSender += hashTile(job.sender) +
                       (job.paired ? hashTile(getPartner(job.sender)) : 0);
  return keys;
}

static bool isMulticast(const Job &job) {
  return job.numReceivers >> job.paired > 1;
}

constexpr int kNumKinds = 16;

/// Jobs of different kinds never share a channel. Those that wait for no other
/// come first. Among them moving sources lead, as a row starts with m6 for its
/// base, and paired messages trail, as a follower is slow to take an ordinary
/// one again.
static int getKind(const Job &job) {
  return job.isDependent << 3 | !job.usesM6 << 2 | job.paired << 1 |
         !isMulticast(job);
}

/// Returns each job's channel, numbered in order of first appearance. In an
/// all-gather each sender leaves out itself, so a multicast's group includes
/// its sender if more jobs agree on the group that way.
static std::vector<uint32_t> assignChannels(const JobList &list) {
  std::vector<GroupKeys> keys;
  llvm::DenseMap<uint64_t, uint32_t> votes;
  for (const Job &job : list.jobs) {
    keys.push_back(getGroupKeys(list, job));
    if (!isMulticast(job))
      continue;
    ++votes[keys.back().receivers];
    if (keys.back().withSender != keys.back().receivers)
      ++votes[keys.back().withSender];
  }

  std::vector<uint32_t> channelOf;
  llvm::DenseMap<uint64_t, uint32_t> numbers;
  for (auto [job, key] : llvm::zip_equal(list.jobs, keys)) {
    bool withSender =
        isMulticast(job) && votes.at(key.withSender) > votes.at(key.receivers);
    uint64_t group = withSender ? key.withSender : key.receivers;
    channelOf.push_back(
        numbers.try_emplace(group * kNumKinds + getKind(job), numbers.size())
            .first->second);
  }
  return channelOf;
}

/// Orders channels by kind, and then by a first-fit colouring, which tells the
/// rows of a grid from its columns.
static void assignStages(ChannelList &result, const JobList &list) {
  constexpr int numColours = 8;
  std::vector<std::array<uint8_t, kNumKinds>> used(kNumTiles);
  for (Channel &channel : result.channels) {
    const Job &job = list.jobs[result.streams[channel.begin].begin];
    int kind = getKind(job);
    uint8_t taken = 0;
    for (const Receiver &receiver : list.getReceivers(job))
      taken |= used[receiver.tile][kind];
    int colour = std::min(std::countr_one(taken), numColours - 1);
    for (const Receiver &receiver : list.getReceivers(job))
      used[receiver.tile][kind] |= 1 << colour;
    channel.stage = kind * numColours + colour;
    result.hasSeveralStages |= channel.stage != result.channels.front().stage;
    result.isTangled |= taken >> colour & 1;
  }
}

ChannelList::ChannelList(JobList &list) {
  std::vector<uint32_t> channelOf = assignChannels(list);
  struct Entry {
    /// The channel and the sender.
    uint64_t stream;
    uint32_t address, job;

    bool operator<(const Entry &other) const {
      return std::tie(stream, address, job) <
             std::tie(other.stream, other.address, other.job);
    }
  };
  std::vector<Entry> entries;
  entries.reserve(list.jobs.size());
  for (auto [index, job] : llvm::enumerate(list.jobs))
    entries.push_back({uint64_t(channelOf[index]) << 32 | job.sender,
                       list.receivers[job.firstReceiver].address,
                       uint32_t(index)});
  llvm::sort(entries);

  std::vector<uint32_t> order;
  order.reserve(entries.size());

  for (auto [index, entry] : llvm::enumerate(entries)) {
    uint32_t position = index, channel = channelOf[entry.job];
    if (channel == channels.size())
      channels.push_back({uint32_t(streams.size())});
    if (index == 0 || entry.stream != entries[index - 1].stream ||
        list.jobs[entry.job].isDependent) {
      if (streams.size() > channels.back().begin)
        isInAddressOrder &=
            entries[streams.back().begin].address < entry.address;
      streams.push_back({channel, position, position});
    }
    ++streams.back().end;
    channels.back().end = streams.size();
    order.push_back(entry.job);
  }
  list.reorder(order);
  assignStages(*this, list);

  std::vector<int> pairedStreams(kNumTiles);
  for (const Stream &stream : streams)
    if (const Job &job = list.jobs[stream.begin]; job.paired)
      sharesPairedSenders |= ++pairedStreams[job.sender] > 1;
}
