//===- Dispatcher.cpp - The order in which jobs are placed ----------------===//
//
// Channels take turns in order of time. Each keeps its unfinished streams in a
// ring, in order of sender, and takes the next one unless another is much
// readier. Channels that compete for the same senders thereby fall into a
// rotation, in which consecutive routes differ by only a few cycles.
//
//===----------------------------------------------------------------------===//

#include "Dispatcher.h"

#include "Precedence.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>
#include <numbers>
#include <queue>

using namespace tile;
using namespace tile::scheduler;

/// Channels that share tiles overtake one another. This many such events are
/// shared out among them, which keeps the time linear.
constexpr size_t kOvertakingBudget = 2'000'000;
constexpr uint32_t kMinDeferrals = 4;
/// A channel stays with its sender through a pause of up to this many cycles.
constexpr int32_t kStreamPatience = 8;

namespace {

class Dispatcher {
public:
  Dispatcher(const JobList &list, const ChannelList &layout,
             const Policy &policy, int32_t limit, Timeline &timeline);

  bool run();

private:
  struct StreamState {
    /// The next job, and its next item.
    uint32_t job = 0;
    int32_t item = 0;
    /// The next stream in the ring.
    uint32_t next = 0;
  };

  struct ChannelState {
    /// The stream before the one whose turn it is.
    uint32_t cursor = 0;
    uint32_t numStreams = 0;
    /// How often it has gone back into the queue since it last placed a job.
    uint32_t numDeferrals = 0;
  };

  struct Turn {
    int stage;
    /// When the channel is ready, less any head start.
    int32_t time;
    uint32_t channel;

    bool operator>(const Turn &other) const {
      return std::tie(stage, time, channel) >
             std::tie(other.stage, other.time, other.channel);
    }
  };

  /// The next piece of a stream, with the soonest that it can go.
  struct Offer {
    /// The stream before it in the ring.
    uint32_t before;
    Piece piece;
    Readiness readiness;
    int32_t start = 0;

    int32_t getReadyTime() const { return readiness.start + readiness.latency; }
    int32_t getTime() const { return start + readiness.latency; }
    int32_t getWait() const { return start - readiness.start; }
  };

  bool isLate() const { return timeline.getLeastHorizon() > limit; }
  void fillRing(uint32_t channel);
  void sortBySide(MutableArrayRef<uint32_t> ring) const;
  void addToRing(uint32_t stream);
  int32_t getHeadStart(const Job &job) const {
    return policy.favoursChains ? job.tail : 0;
  }
  Turn getTurn(uint32_t channel, int32_t time) const;
  void takeTurn(const Turn &turn);
  Offer getOffer(uint32_t before) const;
  void findStart(Offer &offer) const;
  Offer chooseOffer(const ChannelState &channel, Offer first) const;
  int32_t placeBurst(ChannelState &channel, Offer offer);

  const JobList &list;
  const ChannelList &layout;
  const Policy &policy;
  int32_t limit;
  Timeline &timeline;
  std::vector<StreamState> streams;
  std::vector<ChannelState> channels;
  /// The stream of each job, if there are dependencies.
  std::vector<uint32_t> streamOf;
  Precedence precedence;
  /// Jobs whose last dependency has just been placed.
  std::vector<uint32_t> released;
  /// The items that each tile has yet to send.
  std::vector<int64_t> unsent;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> queue;
  uint32_t maxDeferrals;
};

} // namespace

Dispatcher::Dispatcher(const JobList &list, const ChannelList &layout,
                       const Policy &policy, int32_t limit, Timeline &timeline)
    : list(list), layout(layout), policy(policy), limit(limit),
      timeline(timeline), streams(layout.streams.size()),
      channels(layout.channels.size()), precedence(list), unsent(kNumTiles),
      maxDeferrals(kMinDeferrals + kOvertakingBudget / (channels.size() + 1)) {
  for (const Job &job : list.jobs)
    unsent[job.sender] += job.getItems();
  for (auto [stream, state] : llvm::zip_equal(layout.streams, streams))
    state.job = stream.begin;
  if (!list.dependencies.empty()) {
    streamOf.resize(list.jobs.size());
    for (auto [index, stream] : llvm::enumerate(layout.streams))
      streamOf[stream.begin] = index;
  }
  for (uint32_t channel = 0; channel < channels.size(); ++channel)
    fillRing(channel);
}

/// A pair stalls whenever its messages start to come from the other side, as
/// its leader changes. Taking senders from left to right, that happens once.
void Dispatcher::sortBySide(MutableArrayRef<uint32_t> ring) const {
  auto getJob = [&](uint32_t stream) -> const Job & {
    return list.jobs[layout.streams[stream].begin];
  };
  ArrayRef<Receiver> tiles = list.getReceivers(getJob(ring.front()));
  SmallVector<std::pair<int, uint32_t>> keyed;
  for (uint32_t stream : ring) {
    int sender = toPhysical(getJob(stream).sender), pairsToTheLeft = 0;
    for (size_t index = 0; index < tiles.size(); index += 2)
      pairsToTheLeft +=
          getRoute(sender, toPhysical(tiles[index].tile)).direction == 2;
    keyed.emplace_back(pairsToTheLeft, stream);
  }
  llvm::stable_sort(keyed, llvm::less_first());
  // Multiples of the golden ratio are spread evenly, however many there are.
  double turn =
      std::fmod(layout.streams[ring.front()].channel * std::numbers::phi, 1);
  for (auto side = keyed.begin(); policy.staggered && side != keyed.end();) {
    auto end = std::upper_bound(side, keyed.end(), *side, llvm::less_first());
    std::rotate(side, side + ptrdiff_t(turn * double(end - side)), end);
    side = end;
  }
  llvm::copy(llvm::make_second_range(keyed), ring.begin());
}

/// The first turn goes to the sender that follows the channel's own tile, so
/// that the channels of an all-to-all start on different senders.
void Dispatcher::fillRing(uint32_t channel) {
  auto getJob = [&](uint32_t stream) -> const Job & {
    return list.jobs[layout.streams[stream].begin];
  };
  auto getReceiver = [&](uint32_t stream) -> const Receiver & {
    return list.getReceivers(getJob(stream)).front();
  };
  const Channel &range = layout.channels[channel];
  auto ring = llvm::to_vector(llvm::seq(range.begin, range.end));
  int home = getReceiver(range.begin).tile;
  auto following = llvm::find_if(
      ring, [&](uint32_t stream) { return getJob(stream).sender >= home; });
  uint32_t first = following == ring.end() ? range.begin : *following;
  if (policy.byAddress)
    std::ranges::sort(ring, {}, [&](uint32_t stream) {
      return std::pair(getReceiver(stream).address, stream);
    });
  std::rotate(ring.begin(), llvm::find(ring, first), ring.end());
  if (getJob(first).paired && !policy.byAddress)
    sortBySide(ring);
  for (uint32_t stream : llvm::reverse(ring))
    if (!getJob(stream).isDependent)
      addToRing(stream);
}

/// Gives `stream` the next turn of its channel.
void Dispatcher::addToRing(uint32_t stream) {
  uint32_t number = layout.streams[stream].channel;
  ChannelState &channel = channels[number];
  if (channel.numStreams++ == 0) {
    channel.cursor = streams[stream].next = stream;
    queue.push(
        getTurn(number, precedence.getEarliestStart(streams[stream].job)));
    return;
  }
  streams[stream].next = std::exchange(streams[channel.cursor].next, stream);
}

Dispatcher::Turn Dispatcher::getTurn(uint32_t channel, int32_t time) const {
  if (!list.dependencies.empty())
    time -= getHeadStart(
        list.jobs[streams[streams[channels[channel].cursor].next].job]);
  return {policy.staged ? layout.channels[channel].stage : 0, time, channel};
}

Dispatcher::Offer Dispatcher::getOffer(uint32_t before) const {
  const StreamState &stream = streams[streams[before].next];
  Piece piece = timeline.getPiece(list.jobs[stream.job], stream.item);
  return {before, piece, timeline.getReadiness(piece)};
}

void Dispatcher::findStart(Offer &offer) const {
  int32_t notBefore =
      precedence.getEarliestStart(streams[streams[offer.before].next].job);
  offer.start = timeline.findStart(offer.piece,
                                   std::max(offer.readiness.start, notBefore));
}

Dispatcher::Offer Dispatcher::chooseOffer(const ChannelState &channel,
                                          Offer first) const {
  findStart(first);
  int32_t patience =
      first.piece.job->paired ? policy.pairedPatience : policy.patience;
  if (policy.urgency == 0 && first.getWait() <= patience)
    return first;
  auto getBonus = [&](const Offer &offer) {
    const Job &job = *offer.piece.job;
    return policy.urgency * double(unsent[job.sender]) + getHeadStart(job);
  };
  Offer best = first;
  double bestCost = first.getTime() - patience - getBonus(first);
  uint32_t before = first.before;
  for (uint32_t count = 1;
       count < std::min(policy.lookahead, channel.numStreams); ++count) {
    before = streams[before].next;
    Offer offer = getOffer(before);
    if (offer.getReadyTime() - getBonus(offer) >= bestCost)
      continue;
    findStart(offer);
    double cost = offer.getTime() - getBonus(offer);
    if (cost >= bestCost)
      continue;
    best = offer;
    bestCost = cost;
    if (policy.urgency == 0 && offer.getWait() <= patience)
      break;
  }
  return best;
}

/// Places `offer` and what can follow it from the same stream. Returns when the
/// channel is free again.
int32_t Dispatcher::placeBurst(ChannelState &channel, Offer offer) {
  uint32_t number = streams[offer.before].next;
  StreamState &stream = streams[number];
  if (timeline.needsBaseWrite(*offer.piece.job)) {
    timeline.switchBase(offer.piece.job->sender);
    findStart(offer);
  }
  for (;;) {
    const Job &job = *offer.piece.job;
    int32_t drained = timeline.place(offer.piece, offer.start);
    int32_t end = offer.getTime() + offer.piece.items;
    unsent[job.sender] -= offer.piece.items;
    stream.item += offer.piece.items;
    precedence.addMessage(stream.job, offer.start + offer.piece.items, drained);
    if (stream.item == job.getItems()) {
      precedence.finish(stream.job++, released);
      stream.item = 0;
    }
    channel.cursor = offer.before;
    if (stream.job == layout.streams[number].end) {
      streams[offer.before].next = stream.next;
      --channel.numStreams;
      return end;
    }

    offer = getOffer(offer.before);
    findStart(offer);
    if (offer.getWait() > std::max(policy.patience, kStreamPatience) ||
        isLate())
      return end;
  }
}

void Dispatcher::takeTurn(const Turn &turn) {
  ChannelState &channel = channels[turn.channel];
  Offer offer = getOffer(channel.cursor);
  // Another channel may have taken some of its tiles since it was enqueued.
  if (Turn later = getTurn(turn.channel, offer.getReadyTime());
      later.time > turn.time && !queue.empty() &&
      queue.top().stage == turn.stage && queue.top().time < later.time &&
      channel.numDeferrals < maxDeferrals) {
    ++channel.numDeferrals;
    queue.push(later);
    return;
  }

  int32_t end = placeBurst(channel, chooseOffer(channel, offer));
  channel.numDeferrals = 0;
  if (channel.numStreams > 0)
    queue.push(getTurn(turn.channel, end));
  for (uint32_t job : released)
    addToRing(streamOf[job]);
  released.clear();
}

bool Dispatcher::run() {
  while (!queue.empty() && !isLate()) {
    Turn turn = queue.top();
    queue.pop();
    takeTurn(turn);
  }
  return !isLate();
}

bool scheduler::dispatch(const JobList &list, const ChannelList &layout,
                         const Policy &policy, int32_t limit,
                         Timeline &timeline) {
  return Dispatcher(list, layout, policy, limit, timeline).run();
}
