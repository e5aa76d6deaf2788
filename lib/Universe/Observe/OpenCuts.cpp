//===- OpenCuts.cpp - The cuts that attempts can still change -------------===//

#include "OpenCuts.h"

#include "Dataset/Arrays.h"

#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace tile;
using namespace tile::universe;
using oph::kPortsPerCarrier;

/// The band of depths that the table does not reach.
constexpr int32_t unknownBand = -1;

/// How many rows of the journal ahead a cut's memory is prefetched.
constexpr size_t lookahead = 48;

CutDepths::CutDepths(const Config &config) : early{0}, step(config.cutStep) {
  if (empty())
    return;
  int64_t depth = 1;
  for (; depth < 2 * step; depth = std::max<int64_t>(
                               depth + 1, std::llrint(depth * config.cutRatio)))
    early.push_back(depth);
  early.push_back(llvm::alignTo(depth, step));
}

int64_t CutDepths::operator[](int64_t cut) const {
  int64_t last = std::ssize(early) - 1;
  return cut < last ? early[cut] : early[last] + (cut - last) * step;
}

int64_t CutDepths::getBand(int64_t depth) const {
  if (depth <= early.back())
    return llvm::lower_bound(early, depth) - early.begin();
  return std::ssize(early) - 1 + llvm::divideCeil(depth - early.back(), step);
}

Slice Slice::readCurrent(const Engine &engine) {
  return {engine.getField(kLoadField).readFrom<int8_t>(),
          engine.getField(kTicksField).readFrom<int32_t>()};
}

OpenCuts::OpenCuts(const Config &config, Engine &engine)
    : depths(config), engine(engine) {}

llvm::Error OpenCuts::openBefore(int64_t index, int64_t sweep) {
  if (index > kMaxListedFiles)
    return makeError("the depths of sweep {0} need more than a run's {1} cuts; "
                     "start again with a larger --cut-step",
                     sweep, kMaxListedFiles);
  while (getNextIndex() < index) {
    llvm::Expected<Pages> memory =
        Pages::allocate(engine.geometry.sizes.carriers * sizeof(Sum));
    if (!memory)
      return memory.takeError();
    cuts.push_back({sweep, std::move(*memory)});
  }
  return llvm::Error::success();
}

static llvm::Error makeDepthError(int64_t sweep) {
  return makeError("the law failed in sweep {0}: cuts need depths that never "
                   "fall, and rise by at most {1} in a sweep",
                   sweep, kMaxGrowth);
}

llvm::Error OpenCuts::beginSweep(int64_t sweep, const Extremes &depth,
                                 int64_t maxGrowth) {
  if (depths.empty())
    return llvm::Error::success();
  int64_t reach = depth.greatest + kMaxGrowth;
  if (depth.least < 0 || maxGrowth > kMaxGrowth || !llvm::isInt<31>(reach))
    return makeDepthError(sweep - 1);
  if (!std::exchange(hasBands, true) ||
      reach >= engine.firstDepth + oph::kBandTableSize - 1) {
    engine.firstDepth = depth.least;
    for (auto [i, band] : llvm::enumerate(engine.getBands()))
      band = depths.getBand(depth.least + i);
    engine.getBands().back() = unknownBand;
  }
  int64_t margin = maxGrowth == 0 ? 256 : std::max<int64_t>(64, 3 * maxGrowth);
  return openBefore(depths.getBand(depth.greatest + margin + 1), sweep);
}

llvm::Error OpenCuts::absorb(const Chunk &chunk) {
  if (depths.empty())
    return llvm::Error::success();
  const oph::EventLayout &journal = *engine.law.interface.journal;
  ArrayRef<int32_t> words = engine.getWords(journal);
  size_t rows = words.size() / journal.rowWords;
  auto getRow = [&, data = words.data(), stride = journal.rowWords](size_t i) {
    return reinterpret_cast<const oph::JournalHeader *>(data + i * stride);
  };

  int32_t least = 0, greatest = 0;
  for (size_t i = 0; i < rows; ++i) {
    least = std::min(least, getRow(i)->newBand);
    greatest = std::max(greatest, getRow(i)->newBand);
  }
  if (least == unknownBand)
    return makeDepthError(chunk.sweep);
  if (llvm::Error error = openBefore(greatest, chunk.sweep))
    return error;
  if (cuts.empty())
    return llvm::Error::success();

  SmallVector<Sum *, 32> sums;
  for (const Cut &cut : cuts)
    sums.push_back(cut.getSums());
  auto getPlace = [first = oldest](int32_t band) {
    return std::max<int64_t>(band - first, 0);
  };
  int loadsAt = engine.getField(kLoadField).layout.offset;
  int ticksAt = engine.getField(kTicksField).layout.offset;
  for (size_t i = 0; i < rows; ++i) {
    const oph::JournalHeader &ahead =
        *getRow(std::min(i + lookahead, rows - 1));
    __builtin_prefetch(sums[getPlace(std::min(ahead.oldBand, ahead.newBand))] +
                       ahead.carrier);

    auto [carrier, oldBand, newBand] = *getRow(i);
    const char *saved = reinterpret_cast<const char *>(getRow(i) + 1);
    Sum state;
    std::memcpy(&state.loads, saved + loadsAt, sizeof(state.loads));
    std::memcpy(&state.ticks, saved + ticksAt, sizeof(state.ticks));
    // All ones for a return, which subtracts: -x is (x ^ -1) + 1.
    uint32_t flip = -static_cast<uint32_t>(newBand < oldBand);
    for (int64_t place = getPlace(std::min(oldBand, newBand)),
                 end = getPlace(std::max(oldBand, newBand));
         place < end; ++place) {
      Sum sum = sums[place][carrier];
      for (int port = 0; port < kPortsPerCarrier; ++port)
        sum.loads[port] += (state.loads[port] ^ flip) - flip;
      sum.ticks += (state.ticks ^ flip) - flip;
      sums[place][carrier] = sum;
    }
  }
  return llvm::Error::success();
}

std::vector<int32_t> OpenCuts::getOpenDepths() const {
  std::vector<int32_t> open;
  for (int64_t cut = oldest; cut < getNextIndex(); ++cut)
    open.push_back(depths[cut]);
  return open;
}

Slice OpenCuts::read(size_t place, int64_t first, int64_t count) const {
  Slice slice{std::vector<int8_t>(count * kPortsPerCarrier),
              std::vector<int32_t>(count)};
  std::vector<int32_t> bands(count);
  engine.getField(kLoadField)
      .read<int8_t>(first * kPortsPerCarrier, slice.loads);
  engine.getField(kTicksField).read<int32_t>(first, slice.ticks);
  engine.getField(engine.law.interface.bandField).read<int32_t>(first, bands);
  const Sum *sums = cuts[place].getSums() + first;
  int64_t index = oldest + place;
  for (int64_t i = 0; i < count; ++i) {
    Sum sum = sums[i];
    int inside = bands[i] <= index ? -1 : 0;
    int8_t *loads = &slice.loads[i * kPortsPerCarrier];
    for (int port = 0; port < kPortsPerCarrier; ++port)
      loads[port] = (loads[port] & inside) + sum.loads[port];
    slice.ticks[i] = (slice.ticks[i] & inside) + sum.ticks;
  }
  return slice;
}

std::optional<OpenCuts::Closed> OpenCuts::closeOldest(int64_t leastDepth) {
  if (cuts.empty() || depths[oldest] > leastDepth)
    return std::nullopt;
  const Sizes &sizes = engine.geometry.sizes;
  Slice whole{std::vector<int8_t>(sizes.ports),
              std::vector<int32_t>(sizes.carriers)};
  forEachBlock(sizes, [&](int64_t first, int64_t count) {
    Slice part = read(0, first, count);
    llvm::copy(part.loads, &whole.loads[first * kPortsPerCarrier]);
    llvm::copy(part.ticks, &whole.ticks[first]);
  });
  Closed closed{oldest++, cuts.front().openedSweep, std::move(whole)};
  cuts.pop_front();
  return closed;
}

void OpenCuts::save(NpzWriter &arrays) const {
  const Sizes &sizes = engine.geometry.sizes;
  int64_t count = cuts.size();
  addColumn<int32_t>(arrays, "open_cut_index", count,
                     [this](int64_t i) { return oldest + i; });
  arrays.add("open_cut_depth", getOpenDepths());
  addColumn<int32_t>(arrays, "open_cut_opened", count,
                     [this](int64_t i) { return cuts[i].openedSweep; });
  addRows<int8_t>(
      arrays, "open_cut_loads", {count, sizes.ports}, sizes.ports,
      [this](int64_t place, int64_t first, MutableArrayRef<int8_t> part) {
        int64_t skipped = first % kPortsPerCarrier;
        Slice slice =
            read(place, first / kPortsPerCarrier,
                 llvm::divideCeil(skipped + part.size(), kPortsPerCarrier));
        std::copy_n(&slice.loads[skipped], part.size(), part.begin());
      });
  addRows<int32_t>(
      arrays, "open_cut_ticks", {count, sizes.carriers}, sizes.carriers,
      [this](int64_t place, int64_t first, MutableArrayRef<int32_t> part) {
        llvm::copy(read(place, first, part.size()).ticks, part.begin());
      });
}

llvm::Error OpenCuts::restore(ArrayReader &arrays, int64_t closed) {
  const Sizes &sizes = engine.geometry.sizes;
  oldest = closed;
  std::vector<int32_t> opened = arrays.read<int32_t>("open_cut_opened");
  int64_t count = opened.size();
  NpyArray loads = arrays.read("open_cut_loads",
                               {NpyType::of<int8_t>(), {count, sizes.ports}});
  auto ticks = arrays.read<int32_t>("open_cut_ticks", {count, sizes.carriers});
  if (arrays.hasFailed())
    return arrays.getError();
  for (int32_t sweep : opened)
    if (llvm::Error error = openBefore(getNextIndex() + 1, sweep))
      return error;
  if (arrays.read<int32_t>("open_cut_depth") != getOpenDepths() ||
      (depths.empty() && count > 0))
    arrays.fail("open_cut_depth", "these are not the cuts that follow from "
                                  "--cut-ratio and --cut-step");
  if (arrays.hasFailed() || depths.empty())
    return arrays.getError();

  // With every carrier outside the open cuts, their sums are their states.
  for (int64_t i = 0; i < count * sizes.carriers; ++i) {
    Sum &sum = cuts[i / sizes.carriers].getSums()[i % sizes.carriers];
    std::memcpy(&sum.loads, &loads.data[i * kPortsPerCarrier],
                kPortsPerCarrier);
    sum.ticks = ticks[i];
  }
  return engine.getField(engine.law.interface.bandField)
      .write<int32_t>(0, std::vector<int32_t>(sizes.carriers, getNextIndex()));
}
