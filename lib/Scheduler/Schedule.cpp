//===- Schedule.cpp - The rows that follow from a schedule ----------------===//

#include "Events.h"
#include "tile/Support/Error.h"

#include <map>

using namespace tile;
using namespace tile::scheduler;

std::vector<std::optional<AddressSequence>>
tile::getMovingBases(const ExchangePhase &phase) {
  struct Group {
    const AddressSequence *lowest = nullptr;
    size_t size = 0;
  };
  // Sources move together if they have the same offsets from iteration 0.
  using Motion = std::tuple<int, int32_t, SmallVector<uint32_t, 0>>;
  std::map<Motion, Group> groups;
  for (const Transfer &transfer : phase.transfers) {
    const AddressSequence &address = transfer.address;
    if (!address.moves())
      continue;
    Group &group = groups[{transfer.source, address.stride,
                           (address + -int32_t(address.first)).irregular}];
    if (group.size++ == 0 || address.first < group.lowest->first)
      group.lowest = &address;
  }

  std::vector<std::optional<AddressSequence>> bases(kNumTiles);
  std::vector<size_t> sizes(kNumTiles);
  for (const auto &[motion, group] : groups) {
    int tile = std::get<0>(motion);
    if (group.size <= sizes[tile])
      continue;
    sizes[tile] = group.size;
    bases[tile] = *group.lowest + -int32_t(group.lowest->first % 8);
  }
  return bases;
}

template <typename T, typename Projection>
static void sortBy(std::vector<T> &items, Projection projection) {
  if (!std::ranges::is_sorted(items, {}, projection))
    std::ranges::sort(items, {}, projection);
}

/// Most transfers take one message.
static void reserveEvents(MutableArrayRef<TileEvents> tiles,
                          const ExchangePhase &phase) {
  std::vector<size_t> sent(kNumTiles), received(kNumTiles);
  for (const Transfer &transfer : phase.transfers) {
    ++sent[transfer.source];
    for (const Destination &destination : transfer.destinations)
      ++received[destination.tile];
  }
  for (auto [events, messages, windows] : llvm::zip(tiles, sent, received)) {
    events.messages.reserve(messages);
    events.windows.reserve(windows);
  }
}

std::vector<TileEvents> scheduler::getEvents(const Schedule &schedule,
                                             const ExchangePhase &phase) {
  std::vector<TileEvents> tiles(kNumTiles);
  reserveEvents(tiles, phase);
  for (const ScheduledMessage &message : schedule.messages) {
    const Transfer &transfer = phase.transfers[message.transfer];
    int sender = getSender(message, transfer);
    tiles[sender].messages.push_back(&message);
    if (message.paired) {
      int32_t &until = tiles[getPartner(sender)].lendsLaneUntil;
      until = std::max<int32_t>(until, message.start + message.getItems());
    }
    forEachReceiver(message, transfer, [&](uint32_t receiver) {
      tiles[transfer.destinations[receiver].tile].windows.push_back(
          getWindow(message, transfer, receiver));
    });
  }
  for (const ScheduledBaseWrite &write : schedule.baseWrites)
    tiles[write.tile].baseWrites.push_back({write.start, write.fromM6});
  for (TileEvents &events : tiles) {
    sortBy(events.messages, &ScheduledMessage::start);
    sortBy(events.windows, &Window::time);
    sortBy(events.baseWrites, &TimedBaseWrite::start);
  }
  return tiles;
}

namespace {

/// The tiles that take a message.
struct Audience {
  /// The one other tile, or the even tile of the one other pair, if that is
  /// all.
  std::optional<int> only;
  bool loopsBack = false;
};

} // namespace

static Audience getAudience(const ScheduledMessage &message,
                            const Transfer &transfer) {
  int sender = getSender(message, transfer), last = 0, count = 0;
  Audience audience;
  forEachReceiver(message, transfer, [&](uint32_t receiver) {
    last = transfer.destinations[receiver].tile;
    audience.loopsBack |= last == sender;
    ++count;
  });
  if (count == 1 + message.paired && !audience.loopsBack)
    audience.only = message.paired ? last & ~1 : last;
  return audience;
}

static int getDirection(int sender, int receiver) {
  return getRoute(toPhysical(sender), toPhysical(receiver)).direction;
}

/// Whether `next` reads on from where `previous` stops, without a pause.
static bool continues(const TimedMessage &previous, const TimedMessage &next) {
  return previous.getEnd() == next.start && previous.paired == next.paired &&
         previous.items + next.items <= kMaxMessageItems &&
         previous.address.first + previous.items * previous.getItemBytes() ==
             next.address.first &&
         previous.address.movesWith(next.address);
}

static std::vector<TimedMessage>
getMessages(int tile, const TileEvents &events,
            const std::optional<AddressSequence> &m6,
            const ExchangePhase &phase) {
  std::vector<TimedMessage> messages;
  messages.reserve(events.messages.size());
  Audience previous;
  for (const ScheduledMessage *message : events.messages) {
    const Transfer &transfer = phase.transfers[message->transfer];
    TimedMessage next{message->start, message->getItems(),
                      getSource(*message, transfer), 0, message->paired};
    if (m6 && m6->movesWith(next.address))
      next.address = {next.address.first - m6->first};

    // One `send` serves both, unless that could make it store into an element
    // that it reads.
    Audience audience = getAudience(*message, transfer);
    if (!messages.empty() && !previous.loopsBack && !audience.loopsBack &&
        continues(messages.back(), next)) {
      messages.back().items += next.items;
      if (audience.only != previous.only)
        audience.only.reset();
    } else {
      messages.push_back(std::move(next));
    }
    messages.back().directions =
        audience.only ? getDirection(tile, *audience.only) : 3;
    previous = audience;
  }
  return messages;
}

static std::vector<TimedControl> getControls(int tile,
                                             ArrayRef<Window> windows) {
  using enum ReceiveRegister;
  std::vector<TimedControl> xpic, pic;
  xpic.reserve(2 * windows.size());
  pic.reserve(windows.size());
  const Window *previous = &kNoWindow;
  for (const Window &window : windows) {
    Joint joint(*previous, window);
    previous = &window;
    if (window.role != Role::Follower) {
      ReceiveRegister mux = window.isPaired() ? PairMux : Mux;
      uint32_t lane = toPhysical(window.sender) ^
                      (window.isPaired() ? toPhysical(tile) & 2 : 0);
      if (joint.abuts)
        xpic.pop_back();
      if (!joint.keepsMux)
        xpic.push_back({window.time, {mux, lane}});
      xpic.push_back({window.getEnd(), {mux, kNeutralMux}});
    }
    if (window.isPaired() && joint.abuts)
      pic.pop_back();
    else if (window.isPaired())
      pic.push_back({window.getFormatTime(),
                     {Format, uint32_t(getDirection(window.sender, tile))}});
    if (!joint.keepsPointer)
      pic.push_back({window.getStoreTime(), {Pointer, window.address / 4}});
    if (window.isPaired())
      pic.push_back({window.getFormatTime() + window.items, {Format, 0}});
  }

  sortBy(pic, &TimedControl::time);
  std::vector<TimedControl> controls(xpic.size() + pic.size());
  std::ranges::merge(xpic, pic, controls.begin(), {}, &TimedControl::time,
                     &TimedControl::time);
  return controls;
}

TimedRow scheduler::getTimedRow(int tile, const TileEvents &events,
                                const std::optional<AddressSequence> &m6,
                                const ExchangePhase &phase) {
  TimedRow row{getMessages(tile, events, m6, phase), events.baseWrites,
               getControls(tile, events.windows), events.lendsLaneUntil, m6};
  auto lastUntil = [&](int32_t time) {
    row.duration = std::max(row.duration, time);
  };
  if (!row.messages.empty())
    lastUntil(row.messages.back().getEnd());
  if (!row.baseWrites.empty())
    lastUntil(row.baseWrites.back().start + kBaseWriteCycles);
  if (!events.windows.empty())
    lastUntil(events.windows.back().getStoreTime() +
              events.windows.back().items + kDrainCycles);
  if (row.isActive())
    lastUntil(kMinRowCycles);
  return row;
}

std::vector<TimedRow> tile::getTimedRows(const Schedule &schedule,
                                         const ExchangePhase &phase) {
  std::vector<TileEvents> events = getEvents(schedule, phase);
  std::vector<std::optional<AddressSequence>> bases = getMovingBases(phase);
  std::vector<TimedRow> rows;
  rows.reserve(kNumTiles);
  for (int tile = 0; tile < kNumTiles; ++tile)
    rows.push_back(getTimedRow(tile, events[tile], bases[tile], phase));
  return rows;
}

llvm::Expected<PhaseRows> tile::assembleRows(ArrayRef<TimedRow> rows,
                                             uint32_t address, int iterations) {
  PhaseRows result;
  for (auto [tile, row] : llvm::enumerate(rows)) {
    if (!row.isActive())
      continue;
    llvm::Expected<ExchangeRow> encoded =
        assembleRow(row, tile, address, iterations);
    if (!encoded)
      return addContext(encoded.takeError(), "tile " + llvm::Twine(tile));
    result.push_back(std::move(*encoded));
  }
  return result;
}

int32_t tile::getHorizon(ArrayRef<TimedRow> rows) {
  int32_t horizon = 0;
  for (const TimedRow &row : rows)
    horizon = std::max(horizon, row.duration);
  return horizon;
}
