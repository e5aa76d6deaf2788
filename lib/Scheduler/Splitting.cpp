//===- Splitting.cpp - Multicasts to whoever is free ----------------------===//
//
// Multicasts whose groups overlap at random seldom find all their tiles free.
// So tiles take turns in order of time, and each asks for one of its jobs. The
// job's other receivers listen in if they can spare the wait, and otherwise ask
// for it later. Thus the busiest tiles never wait, and the slack of the others
// goes into sparing the lanes.
//
//===----------------------------------------------------------------------===//

#include "Splitting.h"

#include "Precedence.h"

#include <queue>

using namespace tile;
using namespace tile::scheduler;

/// How many of its jobs a tile considers.
constexpr size_t kLookahead = 32;
/// The share of its slack that a tile spends on waiting for others.
constexpr double kSpentSlack = 0.5;
/// What a cycle of a sender's remaining work counts for, and a cycle of waiting
/// that the tile can spare, against one that it cannot.
constexpr double kUrgency = 0.003, kSpareCycleCost = 0.05;

namespace {

class Splitter {
public:
  Splitter(const JobList &list, int64_t aim, Timeline &timeline);

  bool run(int32_t limit);

private:
  /// A tile of an ordinary job or a pair of a paired one, by the index of its
  /// first entry in JobList::receivers.
  struct Seat {
    uint32_t job, receiver;
  };

  /// A seat, with the first and the last start that suit its tiles.
  struct Listener {
    uint32_t receiver;
    int32_t earliest, latest;
  };

  Piece getPiece(Seat seat) const;
  int32_t getPatience(const Piece &piece) const;
  Listener getListener(Seat seat) const;
  std::optional<Seat> chooseSeat(int tile);
  void gatherAudience(Seat seat);
  void addLaneWork(const Job &job, int64_t seats);
  void send(uint32_t job);
  void offer(uint32_t job);

  const JobList &list;
  Timeline &timeline;
  int64_t aim;
  /// For each tile, the seats that it may ask for. Some may have been served.
  std::vector<std::vector<Seat>> wanted;
  std::vector<size_t> cursors;
  /// By entry of JobList::receivers.
  llvm::BitVector served;
  /// What each lane has yet to carry, if no further message is shared.
  std::vector<int64_t> laneWork;
  /// For each job, the receivers that have not been served.
  std::vector<uint16_t> numUnserved;
  Precedence precedence;
  /// Each tile that wants a seat, by when it was free as it came in.
  using Turn = std::pair<int64_t, int>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> queue;
  /// Those who take the next message.
  SmallVector<Receiver> audience;
};

} // namespace

Splitter::Splitter(const JobList &list, int64_t aim, Timeline &timeline)
    : list(list), timeline(timeline), aim(aim), wanted(kNumTiles),
      cursors(kNumTiles), served(list.receivers.size()), laneWork(kNumTiles),
      precedence(list) {
  for (auto [number, job] : llvm::enumerate(list.jobs)) {
    addLaneWork(job, job.numReceivers >> job.paired);
    numUnserved.push_back(job.numReceivers);
    if (!job.isDependent)
      offer(number);
  }
}

/// Lets the job's receivers ask for it.
void Splitter::offer(uint32_t number) {
  const Job &job = list.jobs[number];
  for (auto [index, receiver] : llvm::enumerate(list.getReceivers(job))) {
    // A message must reach some tile besides its sender.
    if (receiver.tile == job.sender)
      continue;
    // At the start, the busiest choose first.
    if (wanted[receiver.tile].empty())
      queue.push({-timeline.getItemsToReceive(receiver.tile), receiver.tile});
    uint32_t first = index >> job.paired << job.paired;
    wanted[receiver.tile].push_back({number, job.firstReceiver + first});
  }
}

void Splitter::addLaneWork(const Job &job, int64_t seats) {
  laneWork[job.sender] += seats * job.getItems();
  if (job.paired)
    laneWork[getPartner(job.sender)] += seats * job.getItems();
}

Piece Splitter::getPiece(Seat seat) const {
  const Job &job = list.jobs[seat.job];
  return {&job, 0, std::min(job.getItems(), kMaxMessageItems),
          ArrayRef(list.receivers).slice(seat.receiver, 1 + job.paired)};
}

/// The cycles that the piece's receivers can wait for it: its share of what
/// they could idle and still finish by the aim, or with the busiest tile.
int32_t Splitter::getPatience(const Piece &piece) const {
  int64_t deadline = std::max(aim, timeline.getLeastHorizon());
  double patience = kMaxStart;
  for (const Receiver &receiver : piece.receivers) {
    int64_t items = timeline.getItemsToReceive(receiver.tile);
    int64_t slack = deadline - timeline.getStoresEnd(receiver.tile) - items;
    patience = std::min(patience, kSpentSlack * double(slack) * piece.items /
                                      double(items + kLatency));
  }
  return std::max<int32_t>(patience, 0);
}

Splitter::Listener Splitter::getListener(Seat seat) const {
  Piece piece = getPiece(seat);
  int32_t earliest = std::max(timeline.getReadiness(piece).start,
                              precedence.getEarliestStart(seat.job));
  return {seat.receiver, earliest, earliest + getPatience(piece)};
}

std::optional<Splitter::Seat> Splitter::chooseSeat(int tile) {
  std::vector<Seat> &seats = wanted[tile];
  size_t &cursor = cursors[tile];
  std::optional<Seat> best;
  double bestCost = 0;
  int32_t now = timeline.getStoresEnd(tile);
  for (size_t count = 0; count < std::min(kLookahead, seats.size());) {
    cursor %= seats.size();
    Seat seat = seats[cursor];
    if (served[seat.receiver]) {
      seats[cursor] = seats.back();
      seats.pop_back();
      continue;
    }
    ++cursor;
    ++count;
    Piece piece = getPiece(seat);
    Readiness readiness = timeline.getReadiness(piece);
    readiness.start =
        std::max(readiness.start, precedence.getEarliestStart(seat.job));
    int32_t patience = getPatience(piece);
    auto getCost = [&](int32_t start) {
      int32_t wait = start + readiness.latency - now;
      return kSpareCycleCost * wait + std::max(wait - patience, 0) -
             kUrgency * double(laneWork[piece.job->sender]);
    };
    if (best && getCost(readiness.start) >= bestCost)
      continue;
    double cost = getCost(timeline.findStart(piece, readiness.start));
    if (!best || cost < bestCost) {
      best = seat;
      bestCost = cost;
    }
  }
  return best;
}

/// Joins to `seat` the most seats of its job that one start suits.
void Splitter::gatherAudience(Seat seat) {
  const Job &job = list.jobs[seat.job];
  Listener asker = getListener(seat);
  asker.earliest = timeline.findStart(getPiece(seat), asker.earliest);
  asker.latest = std::max(asker.latest, asker.earliest);

  SmallVector<Listener> others;
  audience.assign(getPiece(seat).receivers);
  served.set(seat.receiver);
  for (uint32_t receiver = job.firstReceiver;
       receiver < job.firstReceiver + job.numReceivers;
       receiver += 1 + job.paired) {
    if (served[receiver])
      continue;
    Listener other = getListener({seat.job, receiver});
    // The sender could not ask for its own copy later.
    if (!job.paired && list.receivers[receiver].tile == job.sender)
      other = {receiver, asker.earliest, asker.latest};
    other.earliest = std::max(other.earliest, asker.earliest);
    other.latest = std::min(other.latest, asker.latest);
    if (other.earliest <= other.latest)
      others.push_back(other);
  }

  SmallVector<std::pair<int32_t, int>> changes;
  for (const Listener &other : others)
    changes.append({{other.earliest, 1}, {other.latest + 1, -1}});
  llvm::sort(changes);
  int32_t start = 0;
  int most = 0, count = 0;
  for (auto [time, change] : changes) {
    count += change;
    if (count > most)
      std::tie(most, start) = std::pair(count, time);
  }

  for (const Listener &other : others)
    if (other.earliest <= start && start <= other.latest) {
      served.set(other.receiver);
      llvm::append_range(audience,
                         getPiece({seat.job, other.receiver}).receivers);
    }
}

/// Sends a job to `audience`.
void Splitter::send(uint32_t number) {
  const Job &job = list.jobs[number];
  for (int32_t item = 0; item < job.getItems();) {
    Piece piece = timeline.getPiece(job, item);
    piece.receivers = audience;
    int32_t start =
        timeline.prepare(piece, precedence.getEarliestStart(number));
    precedence.addMessage(number, start + piece.items,
                          timeline.place(piece, start));
    item += piece.items;
  }
  addLaneWork(job, -(std::ssize(audience) >> job.paired));

  std::vector<uint32_t> released;
  numUnserved[number] -= audience.size();
  if (numUnserved[number] == 0)
    precedence.finish(number, released);
  for (uint32_t later : released)
    offer(later);
}

bool Splitter::run(int32_t limit) {
  while (!queue.empty() && timeline.getLeastHorizon() <= limit) {
    auto [time, tile] = queue.top();
    queue.pop();
    // It may have listened in since it was enqueued.
    if (timeline.getStoresEnd(tile) <=
        std::max<int64_t>(time, kNoWindow.time)) {
      std::optional<Seat> seat = chooseSeat(tile);
      if (!seat)
        continue;
      gatherAudience(*seat);
      send(seat->job);
    }
    queue.push({timeline.getStoresEnd(tile), tile});
  }
  return timeline.getLeastHorizon() <= limit;
}

bool scheduler::placeBySplitting(const JobList &list, int64_t aim,
                                 int32_t limit, Timeline &timeline) {
  return Splitter(list, aim, timeline).run(limit);
}
