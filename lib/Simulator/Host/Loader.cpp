//===- Loader.cpp - The host's side of the peer's loader ------------------===//

#include "Loader.h"

#include "llvm/ADT/Sequence.h"

#include <cstring>

using namespace tile;
using namespace tile::sim;

/// The boot loader takes the images in groups of this many, for a mark each.
constexpr int kTilesInGroup = 64;
/// What the loader leaves where an output is to come.
constexpr uint8_t kNotWritten = 0xA5;

static bool startsAtEntry(ArrayRef<Segment> segments) {
  return llvm::any_of(segments, [](const Segment &segment) {
    return segment.address == kEntryPoint;
  });
}

static Error checkCall(const HostCall &call, const HostExchange &exchange) {
  for (const HostSlice &slice :
       llvm::concat<const HostSlice>(call.input.slices, call.output.slices))
    if (!llvm::is_contained(exchange.attachOrder, slice.page))
      return makeError("[load] call '{0}' uses page {1}, which is not attached",
                       call.name, slice.page);
  // The loader adds the last step to an odd number of them.
  size_t steps = call.phases;
  if (!call.output.slices.empty())
    steps += steps % 2;
  size_t batches = call.input.batchEnds.size() + call.output.batchEnds.size();
  if (steps != 2 * batches)
    return makeError("[steps] call '{0}' takes {1} steps, but needs {2}",
                     call.name, steps, 2 * batches);
  return Error::success();
}

Error sim::checkLoadable(const Package &package) {
  for (const TileImage &image : package.tiles)
    if (!startsAtEntry(image.segments))
      return breach("load", image.physicalTile,
                    "its lowest segment does not start at 0x4c010");
  if (package.tiles.size() < kNumTiles && !startsAtEntry(package.idleImage))
    return makeError("[load] {0} tiles have no image that starts at 0x4c010",
                     kNumTiles - package.tiles.size());
  const HostExchange &exchange = package.hostExchange;
  if (exchange.startupMark != kNumTiles / kTilesInGroup)
    return makeError("[load] the start-up mark is {0}, but the boot loader "
                     "uses up {1}",
                     exchange.startupMark, kNumTiles / kTilesInGroup);
  std::vector<uint32_t> order = exchange.attachOrder;
  llvm::sort(order);
  if (llvm::adjacent_find(order) != order.end())
    return makeError("[load] a page is attached twice");
  for (const HostCall &call : exchange.calls)
    if (Error error = checkCall(call, exchange))
      return error;
  return Error::success();
}

Loader::Loader(const HostExchange &exchange) {
  std::map<uint32_t, uint64_t> sizes;
  for (const HostPage &page : exchange.pages)
    sizes[page.index] = page.size;
  uint64_t end = 0;
  for (uint32_t index : exchange.attachOrder)
    starts[index] = std::exchange(end, end + sizes[index]);
  pages.assign(end, kPoison);
}

AddressRange Loader::getRange(const HostSlice &slice) const {
  uint64_t begin = starts.at(slice.page) + slice.pageOffset;
  return {begin, begin + slice.size};
}

/// Whether two slices of `call` overlap in the pages.
bool Loader::reusesPages(const HostCall &call) const {
  std::vector<AddressRange> ranges;
  uint64_t bytes = 0;
  for (const HostSlice &slice :
       llvm::concat<const HostSlice>(call.input.slices, call.output.slices)) {
    if (bytes += slice.size; bytes > pages.size())
      return true;
    ranges.push_back(getRange(slice));
  }
  return getTotalSize(unite(std::move(ranges))) != int64_t(bytes);
}

Batch Loader::describe(ArrayRef<HostSlice> slices, bool isOutput) {
  Batch batch{isOutput, pages};
  for (const HostSlice &slice : slices)
    batch.slices.push_back(getRange(slice));
  return batch;
}

Expected<std::vector<uint8_t>>
Loader::call(const HostCall &call, InputFile &input,
             function_ref<Error(const Batch &)> runPhase) {
  std::vector<uint8_t> output(call.output.getSize());
  auto copyIn = [&](size_t batch) {
    input.prepare(batch);
    for (const HostSlice &slice : getBatch(call.input, batch))
      llvm::copy(input.getBytes().slice(slice.fileOffset, slice.size),
                 at(slice));
  };
  auto copyOut = [&](ArrayRef<HostSlice> slices) {
    for (const HostSlice &slice : slices)
      std::copy_n(at(slice), slice.size, output.data() + slice.fileOffset);
  };

  bool copiesEachBatch = reusesPages(call);
  auto inputBatches = llvm::seq(call.input.batchEnds.size());
  if (!copiesEachBatch) {
    llvm::for_each(inputBatches, copyIn);
    for (const HostSlice &slice : call.output.slices)
      std::fill_n(at(slice), slice.size, kNotWritten);
  }
  for (size_t batch : inputBatches) {
    if (copiesEachBatch)
      copyIn(batch);
    if (Error error = runPhase(describe(getBatch(call.input, batch), false)))
      return error;
    input.release(batch);
  }
  for (size_t batch : llvm::seq(call.output.batchEnds.size())) {
    ArrayRef<HostSlice> slices = getBatch(call.output, batch);
    if (Error error = runPhase(describe(slices, true)))
      return error;
    if (copiesEachBatch)
      copyOut(slices);
  }
  if (!copiesEachBatch)
    copyOut(call.output.slices);
  return output;
}
