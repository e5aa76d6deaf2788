//===- Phase.cpp - An exchange phase on the simulated fabric --------------===//

#include "Phase.h"

#include "tile/Target/Machine/Instruction.h"

#include <cstring>

using namespace tile;
using namespace tile::sim;

//===----------------------------------------------------------------------===//
// Checking
//===----------------------------------------------------------------------===//

namespace {
/// The rows and stores of every tile, while they are checked against each
/// other.
struct Decoder {
  Error run(ArrayRef<RowCall> calls);
  Error checkLane(int tile) const;
  Error checkAudiences() const;

  std::vector<Row> rows{kNumTiles};
  /// The number of each tile's first message, and then of all messages.
  std::vector<uint32_t> firstMessages = {0};
  std::vector<std::vector<Store>> stores{kNumTiles};
};
} // namespace

/// Checks a tile's paired messages against the partner whose lane they borrow.
Error Decoder::checkLane(int tile) const {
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

Error Decoder::checkAudiences() const {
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

Error Decoder::run(ArrayRef<RowCall> calls) {
  if (Error error = checkEach(kNumTiles, [&](size_t tile) {
        return readRow(tile, calls[tile]).moveInto(rows[tile]);
      }))
    return error;
  for (const Row &row : rows)
    firstMessages.push_back(firstMessages.back() + row.messages.size());
  if (Error error =
          checkEach(kNumTiles, [&](size_t tile) { return checkLane(tile); }))
    return error;
  if (Error error = checkEach(kNumTiles, [&](size_t tile) {
        return findStores(tile, calls[tile], rows, firstMessages)
            .moveInto(stores[tile]);
      }))
    return error;
  if (Error error = checkAudiences())
    return error;
  for (auto [tile, row] : llvm::enumerate(rows))
    if (row.duration > 0 && row.duration < kMinRowCycles)
      return breach("drain", tile, row.duration, "an active row is too short");
  return Error::success();
}

Expected<std::unique_ptr<Phase>> Phase::decode(ArrayRef<RowCall> calls) {
  Decoder decoder;
  if (Error error = decoder.run(calls))
    return error;
  auto phase = std::make_unique<Phase>();
  // Senders point into their parts, which must therefore not move.
  phase->parts.reserve(llvm::count_if(calls, std::mem_fn(&RowCall::isActive)));
  for (auto [tile, call, row] : llvm::enumerate(calls, decoder.rows)) {
    if (!call.isActive())
      continue;
    phase->horizon = std::max<int64_t>(phase->horizon, row.duration);
    row.controls = {};
    phase->parts.push_back({int(tile), call.address, call.incomingBase,
                            decoder.firstMessages[tile], std::move(row),
                            std::move(decoder.stores[tile])});
  }
  forEach(phase->parts.size(), [&](size_t index) {
    Part &part = phase->parts[index];
    part.sender.emplace(part.tile, part.row, part.firstMessage, part.stores);
  });
  return phase;
}

bool Phase::isDecodedFrom(ArrayRef<RowCall> calls) const {
  auto isSame = [&](const Part &part) {
    const RowCall &call = calls[part.tile];
    return call.isActive() && call.address == part.rowAddress &&
           call.incomingBase == part.incomingBase;
  };
  return llvm::all_of(parts, isSame) &&
         llvm::count_if(calls, std::mem_fn(&RowCall::isActive)) ==
             std::ssize(parts);
}

Error Phase::bind(ArrayRef<RowCall> calls) {
  return checkEach(parts.size(), [&](size_t index) {
    return parts[index].sender->bind(calls[parts[index].tile]);
  });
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
  std::vector<std::pair<const Part *, const Capture *>> captures;
  size_t bytes = 0;
  for (const Part &part : parts) {
    for (const Capture &capture : part.sender->getCaptures()) {
      captures.emplace_back(&part, &capture);
      bytes += capture.range.size();
    }
  }
  llvm::sort(captures, [](auto &left, auto &right) {
    return left.second->time < right.second->time;
  });
  buffer.resize(bytes);
  uint8_t *unused = buffer.data();
  for (auto [part, capture] : captures) {
    uint8_t *&payload = payloads[part->firstMessage + capture->message];
    if (capture->skipped == 0)
      payload = std::exchange(
          unused, unused + part->row.messages[capture->message].getBytes());
    uint8_t *copy = payload + capture->skipped;
    uint64_t begin = capture->range.start(), end = capture->range.end();
    std::memcpy(copy, sram.at(part->tile, begin), end - begin);
    for (uint32_t index : capture->earlierStores) {
      const Store &store = part->stores[index];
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
  for (const Part &part : parts)
    for (uint32_t address : part.sender->getAddresses())
      payloads.push_back(sram.at(part.tile, address));
  std::vector<uint8_t> captured;
  captureSources(sram, payloads, captured);

  // No payload is written any more, so the tiles can store in any order.
  forEach(parts.size(), [&](size_t number) {
    constexpr size_t kLookAhead = 8;
    int tile = parts[number].tile;
    ArrayRef<Store> own = parts[number].stores;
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

const Phase::Part *Phase::findPart(int tile) const {
  auto part = std::ranges::lower_bound(parts, tile, {}, &Part::tile);
  return part != parts.end() && part->tile == tile ? &*part : nullptr;
}

const Row &Phase::getRow(int tile) const {
  static const Row none;
  const Part *part = findPart(tile);
  return part ? part->row : none;
}

ArrayRef<Store> Phase::getStores(int tile) const {
  const Part *part = findPart(tile);
  return part ? ArrayRef(part->stores) : ArrayRef<Store>();
}

ArrayRef<uint32_t> Phase::getSourceAddresses(int tile) const {
  const Part *part = findPart(tile);
  return part ? part->sender->getAddresses() : ArrayRef<uint32_t>();
}

int64_t Phase::getBusiest() const {
  int64_t busiest = 0;
  for (const Part &part : parts) {
    int64_t lane = 0, storing = 0;
    for (const Message &message : part.row.messages)
      lane += message.items;
    for (const Message &message : getRow(part.tile ^ 2).messages)
      lane += message.paired ? message.items : 0;
    for (const Store &store : part.stores)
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
  for (const Message &message : getRow(tile).messages)
    add(Kind::Send, message.paired, message.start, message.getEnd());
  for (const Message &message : getRow(tile ^ 2).messages)
    if (message.paired)
      add(Kind::LendLane, true, message.start, message.getEnd());
  for (const Store &store : getStores(tile))
    add(Kind::Receive, store.paired, store.time, store.getEnd());
  llvm::sort(activities, [](auto &left, auto &right) {
    return std::tie(left.start, left.kind) < std::tie(right.start, right.kind);
  });
  return activities;
}
