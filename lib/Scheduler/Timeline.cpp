//===- Timeline.cpp - The fabric's resources while a schedule grows -------===//

#include "Timeline.h"

#include <bit>

using namespace tile;
using namespace tile::scheduler;

/// Merged controls of shorter windows often leave no instruction between them
/// that is long enough to be cut for alignment.
constexpr int32_t kMinMergingItems = 4;
constexpr int kMinStoreLag = getStoreLag(0);
constexpr int kMaxStoreLag = getStoreLag(kNumTiles - 1);

Timeline::Timeline(const JobList &list, bool sharesInstructions)
    : list(list), sharesInstructions(sharesInstructions),
      hasContention(list.hasContention()), tiles(kNumTiles) {
  schedule.messages.reserve(list.jobs.size());
  for (const Job &job : list.jobs)
    for (const Receiver &receiver : list.getReceivers(job))
      tiles[receiver.tile].itemsToReceive += job.getItems();
  for (auto [number, tile] : llvm::enumerate(tiles)) {
    tile.baseIsM6 = list.hasM6[number];
    tile.elements.resize(std::bit_width(list.contended[number]));
  }
}

/// Whether the piece's length makes two of its own events coincide, wherever it
/// is placed.
bool Timeline::collidesWithItself(const Piece &piece) const {
  const Job &job = *piece.job;
  if (piece.items > kMaxStoreLag + 1)
    return false;
  if (!job.loopsBack &&
      (job.paired ? piece.items < kMinStoreLag - 1 : sharesInstructions))
    return job.paired && piece.items == 2;
  return llvm::any_of(piece.receivers, [&](const Receiver &receiver) {
    Window window = getWindow(piece, receiver, 0);
    int32_t close = window.getEnd();
    if (receiver.tile == job.sender && (close == 0 || close == 1))
      return true;
    if (!job.paired)
      return !sharesInstructions && close == window.getStoreTime();
    return piece.items == 2 || close == window.getFormatTime() ||
           close == window.getStoreTime();
  });
}

Piece Timeline::getPiece(const Job &job, int32_t first,
                         int32_t maxItems) const {
  Piece piece{&job, first,
              std::min({job.getItems() - first, maxItems, kMaxMessageItems}),
              list.getReceivers(job)};
  while (collidesWithItself(piece))
    piece.items = (piece.items + 1) / 2;
  return piece;
}

Readiness Timeline::getReadiness(const Piece &piece) const {
  int32_t start = 0, latencies = 0;
  for (const Receiver &receiver : piece.receivers) {
    Window window = getWindow(piece, receiver, 0);
    const Window &previous = tiles[receiver.tile].lastWindow;
    start =
        std::max(start, getEarliestTime(previous, window.role) - window.time);
    latencies += window.getStoreTime();
  }
  return {start, latencies / int32_t(piece.receivers.size())};
}

/// Calls `visit(element, firstItem, endItem)` for the contended elements that
/// the piece reads in any iteration.
template <typename Visit>
void Timeline::forEachRead(const Piece &piece, Visit visit) const {
  const Job &job = *piece.job;
  ElementMask elements = job.reads & list.contended[job.sender];
  if (elements == 0)
    return;
  for (int iteration = 0; iteration < list.getNumSources(job); ++iteration)
    forEachElement(list.getSource(job, iteration) + piece.getByteOffset(),
                   piece.items, job.paired, elements, visit);
}

/// Moves `start` past lanes and elements that are in use. The result is `start`
/// only if all of them are free.
int32_t Timeline::skipBusyIntervals(const Piece &piece, int32_t start) const {
  const Job &job = *piece.job;
  auto skip = [&](const IntervalSet &busy, int32_t begin, int32_t end) {
    start = busy.findGap(start + begin, end - begin) - begin;
  };
  skip(tiles[job.sender].lane, 0, piece.items);
  if (job.paired)
    skip(tiles[getPartner(job.sender)].lane, 0, piece.items);
  if (!hasContention)
    return start;

  forEachRead(piece, [&](int element, int32_t first, int32_t end) {
    skip(tiles[job.sender].elements[element].stores, first, end);
  });
  for (const Receiver &receiver : piece.receivers) {
    Window window = getWindow(piece, receiver, 0);
    forEachElement(window.address, window.items, job.paired,
                   list.contended[receiver.tile],
                   [&](int element, int32_t first, int32_t end) {
                     skip(tiles[receiver.tile].elements[element].reads,
                          window.getStoreTime() + first,
                          window.getStoreTime() + end + kDrainCycles);
                   });
  }
  return start;
}

/// Sets bit i if, `i` cycles later, a control of `window` would find its slot
/// taken.
uint64_t Timeline::getBlockedTimes(const Tile &tile, const Window &window,
                                   Joint joint) const {
  bool mayShare = sharesInstructions && !window.isPaired() &&
                  window.items >= kMinMergingItems;
  auto blocksMux = [&](int32_t time) {
    SlotSet::Bits bits = tile.slots.read(time);
    return mayShare ? bits.taken & ~bits.shareable : bits.taken;
  };
  uint64_t blocked = 0;
  // An abutting window opens in the slot that would have closed the last one.
  if (window.role != Role::Follower)
    blocked =
        blocksMux(window.getEnd()) | (joint.abuts ? 0 : blocksMux(window.time));
  if (!joint.keepsPointer)
    blocked |= tile.slots.read(window.getStoreTime()).taken;
  if (window.isPaired()) {
    blocked |= tile.slots.read(window.getFormatTime() + window.items).taken;
    blocked |= joint.abuts ? 0 : tile.slots.read(window.getFormatTime()).taken;
  }
  return blocked;
}

/// Whether the piece needs no `send` of its own, and so no free slots for one.
bool Timeline::continuesSend(const Piece &piece, int32_t start) const {
  const Job &job = *piece.job;
  const OpenSend &send = tiles[job.sender].openSend;
  return start == send.end && job.mayShareSend() && job.paired == send.paired &&
         job.source + piece.getByteOffset() == send.nextSource &&
         start + piece.items - send.start <= kMaxMessageItems;
}

/// Sets bit i if a control stands in the way of starting at `start + i`. Unless
/// bit 0 is clear, some bits may be missing.
uint64_t Timeline::getBlockedStarts(const Piece &piece, int32_t start) const {
  uint64_t taken = tiles[piece.job->sender].slots.read(start).taken;
  uint64_t blocked = taken | taken >> 1;
  if (continuesSend(piece, start))
    blocked &= ~uint64_t(1);
  for (const Receiver &receiver : piece.receivers) {
    const Tile &tile = tiles[receiver.tile];
    Window window = getWindow(piece, receiver, start);
    // Later starts do not abut, but they have all the controls of one that
    // does.
    blocked |= getBlockedTimes(tile, window, Joint(tile.lastWindow, window));
  }
  return blocked;
}

int32_t Timeline::findStart(const Piece &piece, int32_t time) const {
  const Tile &sender = tiles[piece.job->sender];
  time = std::max(time, needsBaseWrite(*piece.job)
                            ? sender.lastSendEnd + kBaseWriteCycles + 1
                            : sender.baseSince);
  for (;;) {
    int32_t free = skipBusyIntervals(piece, time);
    if (free != time) {
      time = free;
      continue;
    }
    int delay = std::countr_one(getBlockedStarts(piece, time));
    if (delay == 0)
      return time;
    time += delay;
  }
}

void Timeline::switchBase(int sender) {
  constexpr uint64_t slots = (1 << kBaseWriteCycles) - 1;
  Tile &tile = tiles[sender];
  int32_t start = std::max(tile.lastSendEnd, tile.baseSince);
  while (uint64_t taken = tile.slots.read(start + 1).taken & slots)
    start += std::bit_width(taken);
  for (int cycle = 1; cycle <= kBaseWriteCycles; ++cycle)
    tile.slots.take(start + cycle);
  tile.baseIsM6 = !tile.baseIsM6;
  tile.baseSince = start + kBaseWriteCycles;
  schedule.baseWrites.push_back({sender, start, tile.baseIsM6});
}

void Timeline::addWindow(int number, const Window &window) {
  Tile &tile = tiles[number];
  Joint joint(tile.lastWindow, window);
  if (joint.keepsMux && tile.closeIsMerged)
    tile.slots.take(window.time, /*shareable=*/true);
  else if (joint.keepsMux)
    tile.slots.release(window.time);
  if (!joint.keepsPointer)
    tile.slots.take(window.getStoreTime(), /*shareable=*/!window.isPaired());
  if (window.role != Role::Follower) {
    if (!joint.abuts)
      tile.slots.take(window.time);
    tile.closeIsMerged = tile.slots.take(window.getEnd());
  }
  if (window.isPaired()) {
    if (joint.abuts)
      tile.slots.release(window.getFormatTime());
    else
      tile.slots.take(window.getFormatTime());
    tile.slots.take(window.getFormatTime() + window.items);
  }
  tile.lastWindow = window;
  leastHorizon = std::max(leastHorizon, window.getStoreTime() +
                                            tile.itemsToReceive + kDrainCycles);
  tile.itemsToReceive -= window.items;

  if (tile.elements.empty())
    return;
  forEachElement(window.address, window.items, window.isPaired(),
                 list.contended[number],
                 [&](int element, int32_t first, int32_t end) {
                   tile.elements[element].stores.insert(
                       window.getStoreTime() + first,
                       window.getStoreTime() + end + kDrainCycles);
                 });
}

void Timeline::record(const Piece &piece, int32_t start) {
  const Job &job = *piece.job;
  ScheduledMessage &message = schedule.messages.emplace_back(
      ScheduledMessage{job.transfer, job.offset + piece.getByteOffset() / 4,
                       uint32_t(piece.items) << job.paired, start, job.paired});
  if (job.relay >= 0)
    message.relay = job.relay;
  if (piece.receivers.size() ==
      list.phase.transfers[job.transfer].destinations.size())
    return;
  message.receivers = llvm::to_vector<0>(
      llvm::map_range(piece.receivers, std::mem_fn(&Receiver::destination)));
  std::ranges::sort(message.receivers);
}

int32_t Timeline::place(const Piece &piece, int32_t start) {
  const Job &job = *piece.job;
  Tile &sender = tiles[job.sender];
  int32_t end = start + piece.items;
  sender.lane.insert(start, end);
  if (job.paired)
    tiles[getPartner(job.sender)].lane.insert(start, end);
  int32_t sendStart = sender.openSend.start;
  if (!continuesSend(piece, start)) {
    sendStart = start;
    sender.slots.take(start);
    sender.slots.take(start + 1);
  }
  if (sharesInstructions && job.mayShareSend())
    sender.openSend = {sendStart, end,
                       job.source + piece.getByteOffset() + piece.getBytes(),
                       job.paired};
  sender.lastSendEnd = std::max(sender.lastSendEnd, end);
  forEachRead(piece, [&](int element, int32_t firstItem, int32_t endItem) {
    sender.elements[element].reads.insert(start + firstItem, start + endItem);
  });

  int32_t drained = 0;
  for (const Receiver &receiver : piece.receivers) {
    Window window = getWindow(piece, receiver, start);
    addWindow(receiver.tile, window);
    drained =
        std::max(drained, window.getStoreTime() + piece.items + kDrainCycles);
  }

  record(piece, start);
  return drained;
}

int32_t Timeline::prepare(const Piece &piece, int32_t time) {
  if (needsBaseWrite(*piece.job))
    switchBase(piece.job->sender);
  return findStart(piece, std::max(time, getReadiness(piece).start));
}
