//===- Sender.cpp - What one tile reads in a phase ------------------------===//

#include "Sender.h"

#include "tile/Target/Machine/Instruction.h"

using namespace tile;
using namespace tile::sim;

namespace {
/// A part of a message's source that lies in one element, and when it is read.
struct Read {
  uint32_t address, bytes;
  int32_t start, end;
};
} // namespace

static SmallVector<Read, 4> splitByElement(const Message &message,
                                           uint32_t address) {
  SmallVector<Read, 4> reads;
  for (int32_t time = message.start; time < message.getEnd();) {
    uint32_t bytes = clipToElement(address, (message.getEnd() - time) *
                                                message.getItemBytes());
    int32_t end = time + bytes / message.getItemBytes();
    reads.push_back({address, bytes, time, end});
    address += bytes;
    time = end;
  }
  return reads;
}

static uint32_t getAddressField(uint32_t word) {
  return (word & kSendAddressMask) >> kSendAddressShift;
}

Sender::Sender(int tile, const Row &row, uint32_t firstMessage,
               ArrayRef<Store> stores)
    : tile(tile), row(row), stores(stores),
      loopbackElements(row.messages.size()), addresses(row.messages.size()) {
  for (const Store &store : stores) {
    uint32_t element = 1U << getElement(store.address);
    storedElements |= element;
    if (store.message - firstMessage < row.messages.size())
      loopbackElements[store.message - firstMessage] |= element;
  }
}

Error Sender::checkElementIsFree(int element, int32_t start,
                                 int32_t end) const {
  const Store *store = llvm::partition_point(stores, [&](const Store &other) {
    return other.getEnd() + kDrainCycles <= start;
  });
  for (; store != stores.end() && store->time < end; ++store)
    if (getElement(store->address) == element)
      return breach("element", tile, start,
                    llvm::formatv("a send reads the element at {0:x} too close "
                                  "to the stores that start at time {1}",
                                  getElementBegin(element), store->time));
  return Error::success();
}

Error Sender::checkSource(uint32_t index, uint64_t address,
                          const Permissions *permissions) const {
  const Message &message = row.messages[index];
  auto fail = [&](StringRef rule, StringRef what) {
    return breach(rule, tile, message.start,
                  llvm::formatv("the message from {0:x} {1}", address, what));
  };
  uint32_t bytes = message.getBytes();
  if (address % message.getItemBytes() != 0 || !isInSram(address, bytes))
    return fail("range", "is unaligned or leaves SRAM");
  uint32_t elements = getElementMask(address, bytes);
  if (elements & loopbackElements[index])
    return fail("loopback", "is stored into an element that it reads");
  if (elements & row.fetchedElements)
    return fail("fetch", "reads an element that the row is fetched from");
  if (permissions &&
      !permissions->readable.contains({address, address + bytes}))
    return fail("access", "leaves data memory");
  if (elements & storedElements)
    for (const Read &read : splitByElement(message, address))
      if (Error error = checkElementIsFree(getElement(read.address), read.start,
                                           read.end))
        return error;
  return Error::success();
}

SmallVector<uint32_t, 2> Sender::findStoresInto(AddressRange range) {
  if (storesByAddress.empty()) {
    for (auto [index, store] : llvm::enumerate(stores))
      storesByAddress.emplace_back(index, uint32_t(store.address));
    llvm::sort(storesByAddress, llvm::less_second());
    uint32_t highest = 0;
    for (auto &[index, reach] : storesByAddress)
      reach = highest =
          std::max<uint32_t>(highest, stores[index].getRange().end());
  }
  SmallVector<uint32_t, 2> found;
  auto entry = llvm::partition_point(storesByAddress, [&](auto other) {
    return other.second <= range.start();
  });
  for (; entry != storesByAddress.end() &&
         stores[entry->first].address < range.end();
       ++entry)
    if (stores[entry->first].getRange().intersects(range))
      found.push_back(entry->first);
  llvm::sort(found);
  return found;
}

/// Adds the captures of a message, if the tile stores into its source.
void Sender::capture(uint32_t index) {
  const Message &message = row.messages[index];
  uint32_t address = addresses[index], bytes = message.getBytes();
  if (!(getElementMask(address, bytes) & storedElements) ||
      findStoresInto({address, address + bytes}).empty())
    return;
  for (const Read &read : splitByElement(message, address)) {
    AddressRange range(read.address, read.address + read.bytes);
    SmallVector<uint32_t, 2> earlier = findStoresInto(range);
    llvm::erase_if(earlier, [&](uint32_t store) {
      return stores[store].time > read.start;
    });
    captures.push_back(
        {read.start, index, read.address - address, range, std::move(earlier)});
  }
}

Error Sender::readOffsets(ArrayRef<uint32_t> words) {
  for (const Restart &restart : row.restarts) {
    const Message &message = row.messages[restart.message];
    if (getAddressField(words[restart.site]) !=
        getAddressField(words[message.site]) + restart.item)
      return breach("restart", tile, message.start + restart.item,
                    "a sendpicp does not name its message's next item");
  }
  offsets.resize(row.messages.size());
  for (auto [offset, message] : llvm::zip_equal(offsets, row.messages))
    offset = message.getItemBytes() * getAddressField(words[message.site]);
  return Error::success();
}

Error Sender::bind(const RowCall &call) {
  bool sameWords = bound && bound->revision == call.revision;
  if (sameWords && bound->outgoingBase == call.outgoingBase &&
      bound->m6 == call.m6)
    return Error::success();
  if (row.readsM6 && !call.m6)
    return breach("base", tile, "the row reads m6, which is not set");
  if (!sameWords)
    if (Error error = readOffsets(call.words))
      return error;

  // In the order of Base.
  const uint64_t bases[] = {call.outgoingBase, call.m6.value_or(0), 0};
  for (auto [index, message] : llvm::enumerate(row.messages)) {
    uint64_t address = bases[int(message.base)] + offsets[index];
    // Zero, which is outside SRAM, stands for a message that is not yet bound.
    if (address == addresses[index] && address != 0)
      continue;
    if (Error error = checkSource(index, address, call.permissions))
      return error;
    addresses[index] = address;
    capture(index);
  }
  llvm::erase_if(captures, [&](const Capture &old) {
    return old.range.start() != addresses[old.message] + old.skipped;
  });
  bound = {call.revision, call.outgoingBase, call.m6};
  return Error::success();
}
