//===- Receiver.cpp - What one tile stores in a phase ---------------------===//

#include "Receiver.h"

#include "tile/Target/Machine/Instruction.h"

using namespace tile;
using namespace tile::sim;
using Role = Window::Role;

static_assert(8 * kMaxMessageItems <= UINT16_MAX, "a Store counts in 16 bits");

/// A tile's own windows and its partner's paired ones, in order of time.
static std::vector<Window> gatherWindows(const Controls &own,
                                         const Controls &partner) {
  std::vector<Window> windows = own.ordinaryWindows;
  llvm::append_range(windows, own.leaderWindows);
  for (Window window : partner.leaderWindows) {
    window.role = Role::Follower;
    windows.push_back(window);
  }
  if (windows.size() > own.ordinaryWindows.size())
    llvm::sort(windows, [](const Window &left, const Window &right) {
      return std::tie(left.start, left.role) <
             std::tie(right.start, right.role);
    });
  return windows;
}

static Error checkSpacing(int tile, ArrayRef<Window> windows) {
  int settle = getStoreLag(tile) - 1;
  // By the roles of the previous window and of the next.
  const int gaps[3][3] = {{0, 1, 1}, {1, 0, settle}, {settle, settle, 0}};
  for (size_t i = 1; i < windows.size(); ++i) {
    const Window &previous = windows[i - 1], &next = windows[i];
    int gap = gaps[int(previous.role)][int(next.role)];
    if (next.start < previous.start + previous.items + gap)
      return breach("spacing", tile, next.start,
                    "this window must start at least " + llvm::Twine(gap) +
                        " cycles after the one before ends");
  }
  return Error::success();
}

static Error checkFormats(int tile, ArrayRef<Window> windows,
                          ArrayRef<Write> written) {
  std::vector<Write> wanted;
  for (const Window &window : windows) {
    if (!window.isPaired())
      continue;
    int32_t opens = window.start + getStoreLag(tile) - 1;
    if (!wanted.empty() && wanted.back().time == opens)
      wanted.pop_back();
    else
      wanted.push_back(
          {opens, uint32_t(getRoute(window.sender, tile).direction)});
    wanted.push_back({opens + window.items, 0});
  }
  auto [missing, extra] = std::mismatch(
      wanted.begin(), wanted.end(), written.begin(), written.end(),
      [](Write a, Write b) { return a.time == b.time && a.value == b.value; });
  if (missing != wanted.end() &&
      (extra == written.end() || missing->time <= extra->time))
    return breach("format", tile, missing->time,
                  "the format must become " + llvm::Twine(missing->value));
  if (extra != written.end())
    return breach("format", tile, extra->time,
                  "no paired window starts or ends here");
  return Error::success();
}

namespace {
/// Plays a tile's windows against its pointer.
class Receiver {
public:
  Receiver(int tile, const RowCall &call, ArrayRef<Row> rows,
           ArrayRef<uint32_t> firstMessages)
      : tile(tile), call(call), rows(rows), firstMessages(firstMessages),
        pointerWrites(rows[tile].controls.pointers) {}

  Expected<std::vector<Store>> receive(ArrayRef<Window> windows);

private:
  Error receive(const Window &window);
  Error aimPointer(const Window &window, int32_t firstStore);
  Error writePointer();
  Error checkDestination(const Store &store) const;

  int32_t getNextWriteTime() const {
    return pointerWrites.empty() ? INT32_MAX : pointerWrites.front().time;
  }

  int tile;
  const RowCall &call;
  ArrayRef<Row> rows;
  ArrayRef<uint32_t> firstMessages;
  /// Those still to come.
  ArrayRef<Write> pointerWrites;
  uint32_t pointer = 0;
  /// Whether an ordinary window may go on from `pointer`.
  bool pointerCarries = false;
  std::vector<Store> stores;
};
} // namespace

Error Receiver::writePointer() {
  Write write = pointerWrites.consume_front();
  if (call.incomingBase != 0 && write.value != 0)
    return breach("base", tile, write.time,
                  "with an incoming base, the pointer's value must be 0");
  pointer = call.incomingBase + 4 * write.value;
  return Error::success();
}

/// Applies the pointer write, if any, that governs a window's first store.
Error Receiver::aimPointer(const Window &window, int32_t firstStore) {
  int32_t time = getNextWriteTime();
  bool paired = window.isPaired();
  bool carried = std::exchange(pointerCarries, !paired) && !paired;
  if (time > firstStore)
    return carried ? Error::success()
                   : breach("pointer", tile, firstStore,
                            "this store needs a write to the pointer");
  if (time < firstStore - (paired ? 0 : 1))
    return breach("pointer", tile, time, "the write is not timed to a store");
  if (paired && pointerWrites.front().merged)
    return breach("merge", tile, time,
                  "a sendpicp writes the pointer of a paired window");
  if (Error error = writePointer())
    return error;
  if (getNextWriteTime() < firstStore + (paired ? window.items : 1))
    return breach("pointer", tile, getNextWriteTime(),
                  "the pointer has already been written for this store");
  return Error::success();
}

Error Receiver::checkDestination(const Store &store) const {
  uint32_t address = store.address;
  if (rows[tile].fetchedElements >> getElement(address) & 1)
    return breach("fetch", tile, store.time,
                  llvm::formatv("the store to {0:x} is in an element that the "
                                "row is fetched from",
                                address));
  if (call.permissions &&
      !call.permissions->writable.contains(store.getRange()))
    return breach("access", tile, store.time,
                  llvm::formatv("the store to {0:x} reaches a parameter or "
                                "leaves data memory",
                                address));
  return Error::success();
}

Error Receiver::receive(const Window &window) {
  bool paired = window.isPaired();
  uint32_t itemBytes = paired ? 8 : 4;
  int32_t firstStore = window.start + getStoreLag(tile) + paired;
  if (Error error = aimPointer(window, firstStore))
    return error;

  int selector = window.role == Role::Follower ? tile ^ 2 : tile;
  int32_t departure = window.start - getRoute(window.sender, selector).toMux;
  ArrayRef<Message> sent = rows[window.sender].messages;
  const Message *message = llvm::partition_point(
      sent, [&](const Message &other) { return other.getEnd() <= departure; });
  for (int32_t item = 0; item < window.items;) {
    if (message == sent.end() || message->start > departure + item ||
        message->paired != paired)
      return breach("window", tile, window.start + item,
                    llvm::formatv("no {0} item from tile {1} meets the mux",
                                  paired ? "paired" : "ordinary",
                                  toLogical(window.sender)));
    int32_t time = firstStore + item;
    if (getNextWriteTime() == time)
      if (Error error = writePointer())
        return error;
    if (pointer % itemBytes != 0 || !isInSram(pointer, itemBytes))
      return breach("range", tile, time,
                    llvm::formatv("the destination {0:x} is unaligned or "
                                  "outside SRAM",
                                  pointer));
    int32_t skipped = departure + item - message->start;
    int32_t items = std::min({window.items - item, message->items - skipped,
                              getNextWriteTime() - time});
    uint32_t bytes = clipToElement(pointer, items * itemBytes);
    stores.push_back(
        {time, pointer, paired,
         uint32_t(firstMessages[window.sender] + (message - sent.begin())),
         uint16_t(skipped * itemBytes), uint16_t(bytes)});
    if (Error error = checkDestination(stores.back()))
      return error;
    pointer += bytes;
    item += bytes / itemBytes;
    if (departure + item == message->getEnd())
      ++message;
  }
  return Error::success();
}

Expected<std::vector<Store>> Receiver::receive(ArrayRef<Window> windows) {
  stores.reserve(windows.size());
  for (const Window &window : windows)
    if (Error error = receive(window))
      return error;
  if (!pointerWrites.empty())
    return breach("pointer", tile, getNextWriteTime(),
                  "the write is not timed to a store");
  int32_t duration = rows[tile].duration;
  if (!stores.empty() && duration < stores.back().getEnd() + kDrainCycles)
    return breach("drain", tile, duration,
                  "the row returns before its stores have drained");
  stores.shrink_to_fit();
  return std::move(stores);
}

Expected<std::vector<Store>> sim::findStores(int tile, const RowCall &call,
                                             ArrayRef<Row> rows,
                                             ArrayRef<uint32_t> firstMessages) {
  const Controls &controls = rows[tile].controls;
  std::vector<Window> windows =
      gatherWindows(controls, rows[tile ^ 2].controls);
  if (Error error = checkSpacing(tile, windows))
    return error;
  if (Error error = checkFormats(tile, windows, controls.formats))
    return error;
  return Receiver(tile, call, rows, firstMessages).receive(windows);
}
