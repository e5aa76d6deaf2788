//===- Verifier.cpp - Whether a schedule carries out its phase ------------===//

#include "tile/Scheduler/Verifier.h"

#include "Events.h"
#include "Hazards.h"
#include "Timeline.h"
#include "tile/Support/Error.h"

#include <bitset>
#include <numeric>

using namespace tile;
using namespace tile::scheduler;

//===----------------------------------------------------------------------===//
// Single messages
//===----------------------------------------------------------------------===//

static llvm::Error verifyIndices(const ScheduledMessage &message,
                                 const ExchangePhase &phase) {
  if (message.transfer >= phase.transfers.size())
    return makeError("there is no transfer {0}", message.transfer);
  const Transfer &transfer = phase.transfers[message.transfer];
  if (message.words == 0 ||
      uint64_t(message.offset) + message.words > transfer.words)
    return makeError("its words are not a part of transfer {0}",
                     message.transfer);
  size_t numDestinations = transfer.destinations.size();
  if (std::ranges::adjacent_find(message.receivers, std::greater_equal()) !=
          message.receivers.end() ||
      (!message.receivers.empty() &&
       message.receivers.back() >= numDestinations) ||
      (message.relay && *message.relay >= numDestinations))
    return makeError("it does not name destinations of transfer {0}, in order",
                     message.transfer);
  if (message.start < 0 || message.start > kMaxStart)
    return makeError("it cannot start at {0}", message.start);
  if (message.getItems() > kMaxMessageItems)
    return makeError("it has more than {0} items", kMaxMessageItems);
  return llvm::Error::success();
}

static llvm::Error verifyMessage(const ScheduledMessage &message,
                                 const ExchangePhase &phase) {
  if (llvm::Error error = verifyIndices(message, phase))
    return error;
  const Transfer &transfer = phase.transfers[message.transfer];
  int sender = getSender(message, transfer);
  AddressSequence source = getSource(message, transfer);

  std::bitset<kNumTiles> listens;
  bool heard = false, storesIntoSource = false;
  uint32_t lowBits = source.first | source.stride | 4 * message.words;
  for (uint32_t address : source.irregular)
    lowBits |= address;
  forEachReceiver(message, transfer, [&](uint32_t receiver) {
    auto [tile, address] = transfer.destinations[receiver];
    address += 4 * message.offset;
    listens[tile] = true;
    lowBits |= address;
    heard |= tile != sender;
    storesIntoSource |= tile == sender && getElements(address, message.words) &
                                              getElements(source, message.words,
                                                          phase.iterations);
  });
  if (!heard)
    return makeError("no tile but its sender takes it");
  if (storesIntoSource)
    return makeError("its sender stores it into an element that it reads");
  if (!message.paired)
    return llvm::Error::success();

  bool wholePairs = true;
  forEachReceiver(message, transfer, [&](uint32_t receiver) {
    wholePairs &= listens[getPartner(transfer.destinations[receiver].tile)];
  });
  if (!wholePairs)
    return makeError("it is paired, but its receivers are not whole pairs");
  if (lowBits % 8 != 0)
    return makeError("it is paired, but not aligned to 8 bytes");
  return llvm::Error::success();
}

/// Every destination must get each word once.
static llvm::Error verifyCoverage(const Schedule &schedule,
                                  const ExchangePhase &phase) {
  // A counting sort by transfer, as there may be millions.
  std::vector<size_t> begins(phase.transfers.size() + 1);
  for (const ScheduledMessage &message : schedule.messages)
    ++begins[message.transfer];
  std::partial_sum(begins.begin(), begins.end(), begins.begin());
  std::vector<const ScheduledMessage *> ordered(schedule.messages.size());
  for (const ScheduledMessage &message : schedule.messages)
    ordered[--begins[message.transfer]] = &message;

  SmallVector<uint32_t> delivered;
  for (size_t index = 0; index < phase.transfers.size(); ++index) {
    const Transfer &transfer = phase.transfers[index];
    auto messages = MutableArrayRef(ordered).slice(
        begins[index], begins[index + 1] - begins[index]);
    std::ranges::sort(messages, {}, &ScheduledMessage::offset);
    delivered.assign(transfer.destinations.size(), 0);
    bool seamless = true;
    for (const ScheduledMessage *message : messages)
      forEachReceiver(*message, transfer, [&](uint32_t receiver) {
        seamless &= delivered[receiver] == message->offset;
        delivered[receiver] += message->words;
      });
    if (!seamless || llvm::count(delivered, transfer.words) !=
                         std::ssize(transfer.destinations))
      return makeError("the messages of transfer {0} do not bring each of its "
                       "words to each destination once",
                       index);
  }
  return llvm::Error::success();
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// Adds [begin, end) to `busy`, and returns whether it was free.
static bool claim(IntervalSet &busy, int32_t begin, int32_t end) {
  bool wasFree = busy.findGap(begin, end - begin) == begin;
  busy.insert(begin, end);
  return wasFree;
}

static llvm::Error verifyLane(const TileEvents &events,
                              const TileEvents &partner) {
  IntervalSet lane;
  for (const TileEvents *user : {&events, &partner})
    for (const ScheduledMessage *message : user->messages)
      if ((user == &events || message->paired) &&
          !claim(lane, message->start, message->start + message->getItems()))
        return makeError("two messages are on its lane at {0}", message->start);
  return llvm::Error::success();
}

static llvm::Error verifySpacing(ArrayRef<Window> windows) {
  const Window *previous = &kNoWindow;
  for (const Window &window : windows) {
    if (window.time < getEarliestTime(*previous, window.role))
      return makeError("it is not ready for the window at {0}", window.time);
    previous = &window;
  }
  return llvm::Error::success();
}

static llvm::Error verifyBases(const TileEvents &events,
                               const std::optional<AddressSequence> &m6,
                               const ExchangePhase &phase) {
  bool isM6 = m6.has_value();
  auto write = events.baseWrites.begin();
  for (const ScheduledMessage *message : events.messages) {
    for (; write != events.baseWrites.end() && write->start < message->start;
         ++write)
      isM6 = write->fromM6;
    const Transfer &transfer = phase.transfers[message->transfer];
    if (isM6 != (m6 && !message->relay && m6->movesWith(transfer.address)))
      return makeError("the message at {0} has the wrong outgoing base",
                       message->start);
  }
  return llvm::Error::success();
}

static llvm::Error verifyElements(const TileEvents &events,
                                  const ExchangePhase &phase) {
  std::array<IntervalSet, kNumElements> stores;
  for (const Window &window : events.windows)
    forEachElement(window.address, window.items, window.isPaired(), ~0U,
                   [&](int element, int32_t first, int32_t end) {
                     stores[element].insert(window.getStoreTime() + first,
                                            window.getStoreTime() + end +
                                                kDrainCycles);
                   });
  for (const ScheduledMessage *message : events.messages) {
    AddressSequence source =
        getSource(*message, phase.transfers[message->transfer]);
    bool isFree = true;
    for (int iteration = 0; iteration < (source.moves() ? phase.iterations : 1);
         ++iteration)
      forEachElement(source.at(iteration), message->getItems(), message->paired,
                     ~0U, [&](int element, int32_t first, int32_t end) {
                       int32_t time = message->start + first;
                       isFree &=
                           stores[element].findGap(time, end - first) == time;
                     });
    if (!isFree)
      return makeError("the message at {0} reads an element that is being "
                       "stored to",
                       message->start);
  }
  return llvm::Error::success();
}

static llvm::Error verifyTile(int tile, ArrayRef<TileEvents> tiles,
                              const std::optional<AddressSequence> &m6,
                              const TimedRow &row, const ExchangePhase &phase) {
  const TileEvents &events = tiles[tile];
  if (llvm::Error error = verifyLane(events, tiles[getPartner(tile)]))
    return error;
  if (llvm::Error error = verifySpacing(events.windows))
    return error;
  if (llvm::Error error = verifyBases(events, m6, phase))
    return error;
  if (llvm::Error error = verifyElements(events, phase))
    return error;
  return buildRow(row).takeError();
}

//===----------------------------------------------------------------------===//
// The order of reads and writes
//===----------------------------------------------------------------------===//

namespace {

/// When an access must take effect, and when it does.
struct AccessTiming {
  uint32_t transfer;
  /// Within the transfer: the source's read, then each destination's write
  /// followed by that destination's reads.
  uint32_t step;
  int32_t start;
  bool paired;

  int32_t getTime(const Access &access, uint32_t address) const {
    return start + (address - access.address) / (paired ? 8 : 4);
  }
};

} // namespace

/// Two accesses to one element never overlap in time, so any word that they
/// share shows their order.
static llvm::Error verifyOrder(const Schedule &schedule,
                               const ExchangePhase &phase) {
  std::vector<std::vector<Access>> accesses(kNumTiles);
  std::vector<AccessTiming> timings;
  for (const ScheduledMessage &message : schedule.messages) {
    const Transfer &transfer = phase.transfers[message.transfer];
    auto add = [&](int tile, uint32_t address, uint32_t step, int32_t start) {
      accesses[tile].push_back(
          {address, message.words, uint32_t(timings.size()), step % 2 == 1});
      timings.push_back({message.transfer, step, start, message.paired});
    };
    AddressSequence source = getSource(message, transfer);
    for (int iteration = 0; iteration < (source.moves() ? phase.iterations : 1);
         ++iteration)
      add(getSender(message, transfer), source.at(iteration),
          message.relay ? 2 * *message.relay + 2 : 0, message.start);
    forEachReceiver(message, transfer, [&](uint32_t receiver) {
      Window window = getWindow(message, transfer, receiver);
      add(transfer.destinations[receiver].tile, window.address,
          2 * receiver + 1, window.getStoreTime());
    });
  }

  HazardFinder finder;
  for (auto [tile, onTile] : llvm::enumerate(accesses)) {
    if (!finder.hasHazards(onTile))
      continue;
    std::ranges::sort(onTile, {}, [&](const Access &access) {
      const AccessTiming &timing = timings[access.owner];
      return std::tuple(timing.transfer, timing.step, access.owner);
    });
    std::optional<std::pair<uint32_t, uint32_t>> reversed;
    HazardFinder::forEachHazard(
        onTile, [&](const Access &earlier, const Access &later) {
          const AccessTiming &a = timings[earlier.owner];
          const AccessTiming &b = timings[later.owner];
          uint32_t shared = std::max(earlier.address, later.address);
          if (a.getTime(earlier, shared) >= b.getTime(later, shared))
            reversed = {a.transfer, b.transfer};
        });
    if (reversed)
      return makeError("on tile {0}, transfer {1} overtakes transfer {2} in "
                       "words that both use",
                       tile, reversed->second, reversed->first);
  }
  return llvm::Error::success();
}

llvm::Expected<std::vector<TimedRow>>
tile::getVerifiedRows(const Schedule &schedule, const ExchangePhase &phase) {
  for (auto [index, message] : llvm::enumerate(schedule.messages))
    if (llvm::Error error = verifyMessage(message, phase))
      return addContext(std::move(error), "message " + llvm::Twine(index));
  for (const ScheduledBaseWrite &write : schedule.baseWrites)
    if (write.tile < 0 || write.tile >= kNumTiles || write.start < 0 ||
        write.start > kMaxStart)
      return makeError("there can be no base write on tile {0} at {1}",
                       write.tile, write.start);
  if (llvm::Error error = verifyCoverage(schedule, phase))
    return error;

  std::vector<TileEvents> tiles = getEvents(schedule, phase);
  std::vector<std::optional<AddressSequence>> bases = getMovingBases(phase);
  std::vector<TimedRow> rows(kNumTiles);
  for (int tile = 0; tile < kNumTiles; ++tile) {
    rows[tile] = getTimedRow(tile, tiles[tile], bases[tile], phase);
    if (llvm::Error error =
            verifyTile(tile, tiles, bases[tile], rows[tile], phase))
      return addContext(std::move(error), "tile " + llvm::Twine(tile));
  }
  if (llvm::Error error = verifyOrder(schedule, phase))
    return error;
  return rows;
}

llvm::Error tile::verify(const Schedule &schedule, const ExchangePhase &phase) {
  return getVerifiedRows(schedule, phase).takeError();
}
