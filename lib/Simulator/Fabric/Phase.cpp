//===- Phase.cpp - An exchange phase on the simulated fabric --------------===//

#include "Phase.h"

#include "tile/Target/Machine/Instruction.h"

#include <cstring>

using namespace tile;
using namespace tile::sim;

//===----------------------------------------------------------------------===//
// Checking
//===----------------------------------------------------------------------===//

Error Phase::readRows() {
  rows.resize(kNumTiles);
  if (Error error = checkEach(kNumTiles, [&](size_t tile) {
        return readRow(tile, decodedCalls[tile]).moveInto(rows[tile]);
      }))
    return error;
  firstMessages = {0};
  for (const Row &row : rows) {
    firstMessages.push_back(firstMessages.back() + row.messages.size());
    horizon = std::max<int64_t>(horizon, row.duration);
  }
  return Error::success();
}

/// Checks a tile's paired messages against the partner whose lane they borrow.
Error Phase::checkLane(int tile) const {
  const Row &partner = rows[tile ^ 2];
  auto other = partner.messages.begin();
  for (const Message &message : rows[tile].messages) {
    if (!message.paired)
      continue;
    if (partner.duration < message.getEnd())
      return breach("lane", tile, message.start,
                    "the partner's row ends before this paired message");
    while (other != partner.messages.end() && other->getEnd() <= message.start)
      ++other;
    if (other != partner.messages.end() && other->start < message.getEnd())
      return breach("lane", tile, message.start,
                    "the partner sends during this paired message");
  }
  return Error::success();
}

namespace {
/// Who takes one message.
struct Audience {
  /// The one tile, or the lower tile of the one pair, unless `several` is set.
  int16_t listener = -1;
  /// Also set if the sender listens.
  bool several = false;
  /// How many bytes from its start on some other tile takes.
  uint16_t heardBytes = 0;
};
} // namespace

Error Phase::checkAudiences() const {
  std::vector<Audience> audiences(firstMessages.back());
  std::vector<Store> laterParts;
  auto hear = [&](const Store &store) {
    uint16_t &heard = audiences[store.message].heardBytes;
    if (store.skipped > heard)
      return false;
    heard = std::max<uint16_t>(heard, store.skipped + store.bytes);
    return true;
  };
  for (int tile = 0; tile < kNumTiles; ++tile) {
    for (const Store &store : stores[tile]) {
      Audience &audience = audiences[store.message];
      int listener = store.paired ? tile & ~2 : tile;
      bool own = store.message >= firstMessages[tile] &&
                 store.message < firstMessages[tile + 1];
      audience.several |=
          own || (audience.listener >= 0 && audience.listener != listener);
      audience.listener = listener;
      if (!own && !hear(store))
        laterParts.push_back(store);
    }
  }
  llvm::sort(laterParts, [](const Store &left, const Store &right) {
    return left.skipped < right.skipped;
  });
  llvm::for_each(laterParts, hear);

  return checkEach(kNumTiles, [&](size_t tile) -> Error {
    for (auto [index, message] : llvm::enumerate(rows[tile].messages)) {
      const Audience &audience = audiences[firstMessages[tile] + index];
      if (audience.heardBytes < message.getBytes())
        return breach("heard", tile,
                      message.start +
                          audience.heardBytes / message.getItemBytes(),
                      "no other tile takes this item");
      int wanted =
          audience.several ? 3 : getRoute(tile, audience.listener).direction;
      if (message.directions != wanted)
        return breach("direction", tile, message.start,
                      llvm::formatv("the direction bits must be {0}, not {1}",
                                    wanted, int(message.directions)));
    }
    return Error::success();
  });
}

Expected<std::unique_ptr<Phase>> Phase::decode(ArrayRef<RowCall> calls) {
  auto phase = std::make_unique<Phase>();
  phase->decodedCalls = calls;
  if (Error error = phase->readRows())
    return error;
  if (Error error = checkEach(
          kNumTiles, [&](size_t tile) { return phase->checkLane(tile); }))
    return error;
  phase->stores.resize(kNumTiles);
  phase->senders.resize(kNumTiles);
  if (Error error = checkEach(kNumTiles, [&](size_t tile) -> Error {
        if (Error error =
                findStores(tile, calls[tile], phase->rows, phase->firstMessages)
                    .moveInto(phase->stores[tile]))
          return error;
        phase->senders[tile].emplace(tile, phase->rows[tile],
                                     phase->firstMessages[tile],
                                     phase->stores[tile]);
        return Error::success();
      }))
    return error;
  if (Error error = phase->checkAudiences())
    return error;
  for (auto [tile, row] : llvm::enumerate(phase->rows)) {
    if (row.duration > 0 && row.duration < kMinRowCycles)
      return breach("drain", tile, row.duration, "an active row is too short");
    row.controls = {};
  }
  return phase;
}

bool Phase::isDecodedFrom(ArrayRef<RowCall> calls) const {
  return llvm::equal(calls, decodedCalls, [](auto &now, auto &then) {
    return now.address == then.address && now.incomingBase == then.incomingBase;
  });
}

Error Phase::bind(ArrayRef<RowCall> calls) {
  return checkEach(
      kNumTiles, [&](size_t tile) { return senders[tile]->bind(calls[tile]); });
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

/// Copies to `buffer` what each message reads from memory that the phase also
/// writes, and points its payload there. Every route takes a positive time from
/// departure to store, so in order of time a forwarded payload is always ready.
void Phase::captureSources(const Sram &sram,
                           MutableArrayRef<uint8_t *> payloads,
                           std::vector<uint8_t> &buffer) const {
  std::vector<std::pair<int, const Capture *>> captures;
  size_t bytes = 0;
  for (int tile = 0; tile < kNumTiles; ++tile) {
    for (const Capture &capture : senders[tile]->getCaptures()) {
      captures.emplace_back(tile, &capture);
      bytes += capture.range.size();
    }
  }
  llvm::sort(captures, [](auto &left, auto &right) {
    return left.second->time < right.second->time;
  });
  buffer.resize(bytes);
  uint8_t *unused = buffer.data();
  for (auto [tile, capture] : captures) {
    uint8_t *&payload = payloads[firstMessages[tile] + capture->message];
    if (capture->skipped == 0)
      payload = std::exchange(
          unused, unused + rows[tile].messages[capture->message].getBytes());
    uint8_t *copy = payload + capture->skipped;
    uint64_t begin = capture->range.start(), end = capture->range.end();
    std::memcpy(copy, sram.at(tile, begin), end - begin);
    for (uint32_t index : capture->earlierStores) {
      const Store &store = stores[tile][index];
      uint64_t from = std::max(begin, store.getRange().start());
      std::memcpy(copy + (from - begin),
                  payloads[store.message] + store.skipped +
                      (from - store.address),
                  std::min(end, store.getRange().end()) - from);
    }
  }
}

void Phase::run(const Sram &sram) const {
  std::vector<uint8_t *> payloads;
  payloads.reserve(firstMessages.back());
  for (int tile = 0; tile < kNumTiles; ++tile)
    for (uint32_t address : senders[tile]->getAddresses())
      payloads.push_back(sram.at(tile, address));
  std::vector<uint8_t> captured;
  captureSources(sram, payloads, captured);

  // No payload is written any more, so the tiles can store in any order.
  forEach(kNumTiles, [&](size_t tile) {
    constexpr size_t kLookAhead = 8;
    ArrayRef<Store> own = stores[tile];
    for (auto [index, store] : llvm::enumerate(own)) {
      if (index + kLookAhead < own.size()) {
        const Store &later = own[index + kLookAhead];
        __builtin_prefetch(payloads[later.message] + later.skipped);
        __builtin_prefetch(sram.at(tile, later.address), /*rw=*/1);
      }
      std::memcpy(sram.at(tile, store.address),
                  payloads[store.message] + store.skipped, store.bytes);
    }
  });
}

//===----------------------------------------------------------------------===//
// Measuring
//===----------------------------------------------------------------------===//

int64_t Phase::getBusiest() const {
  int64_t busiest = 0;
  for (int tile = 0; tile < kNumTiles; ++tile) {
    int64_t lane = 0, storing = 0;
    for (const Message &message : rows[tile].messages)
      lane += message.items;
    for (const Message &message : rows[tile ^ 2].messages)
      lane += message.paired ? message.items : 0;
    for (const Store &store : stores[tile])
      storing += store.getEnd() - store.time;
    busiest = std::max({busiest, lane, storing});
  }
  return busiest;
}

std::vector<TraceActivity> Phase::getActivities(int tile) const {
  using Kind = TraceActivity::Kind;
  std::vector<TraceActivity> activities;
  auto add = [&](Kind kind, bool paired, uint32_t start, uint32_t end) {
    if (!activities.empty() && activities.back().kind == kind &&
        activities.back().paired == paired && activities.back().end == start)
      activities.back().end = end;
    else
      activities.push_back({kind, paired, start, end});
  };
  for (const Message &message : rows[tile].messages)
    add(Kind::Send, message.paired, message.start, message.getEnd());
  for (const Message &message : rows[tile ^ 2].messages)
    if (message.paired)
      add(Kind::LendLane, true, message.start, message.getEnd());
  for (const Store &store : stores[tile])
    add(Kind::Receive, store.paired, store.time, store.getEnd());
  llvm::sort(activities, [](auto &left, auto &right) {
    return std::tie(left.start, left.kind) < std::tie(right.start, right.kind);
  });
  return activities;
}
