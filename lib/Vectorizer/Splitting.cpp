//===- Splitting.cpp - Sharing one reduction among workers ----------------===//

#include "Splitting.h"

#include "tile/Target/Machine/CallingConvention.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::vectorizer;
using llvm::divideCeilSigned;

/// The ways that promise the fewest cycles, which may be 1.
static int chooseWays(const LoopNest &nest, const BodyTraits &traits,
                      Lanes lanes) {
  Shape trips;
  for (const Loop &loop : nest.loops)
    trips.push_back(loop.extent);
  if (lanes.count > 1)
    trips[lanes.loop] = divideCeilSigned(trips[lanes.loop], lanes.count);
  int64_t rows = getNumElements(ArrayRef(trips).take_front(nest.numParallel));
  int64_t outer = trips[nest.numParallel];
  int64_t slots =
      getNumElements(ArrayRef(trips).drop_front(nest.numParallel + 1)) *
      estimateSlots(nest, traits, lanes, getMoved(nest.getReductions()));

  auto estimate = [&](int ways) {
    int64_t rowSlots = divideCeilSigned(outer, ways) * slots + 2 * kLoopSlots;
    int64_t cycles =
        kNumWorkers * divideCeilSigned(rows, kNumWorkers / ways) * rowSlots;
    return ways == 1 ? cycles : cycles + kCallCycles + rows * kLoopSlots;
  };
  int best = 1;
  for (int ways : {2, 3, 6})
    if (ways <= outer && estimate(ways) < estimate(best))
      best = ways;
  return best;
}

/// `nest` without the streams that are not `kept`.
static LoopNest keepStreams(LoopNest nest, StreamSet kept) {
  for (int stream = nest.getNumStreams() - 1; stream >= 0; --stream) {
    if (contains(kept, stream))
      continue;
    nest.streams.erase(&nest.streams[stream]);
    for (Loop &loop : nest.loops)
      loop.strides.erase(&loop.strides[stream]);
  }
  return nest;
}

/// Adds `stream` after the others of its role. `strides` are those of the
/// outermost loops.
static void addStream(LoopNest &nest, const Stream &stream, Index strides) {
  size_t position = llvm::count_if(nest.streams, [&](const Stream &other) {
    return other.role <= stream.role;
  });
  nest.streams.insert(nest.streams.begin() + position, stream);
  strides.resize(nest.loops.size());
  for (auto [loop, stride] : llvm::zip(nest.loops, strides))
    loop.strides.insert(loop.strides.begin() + position, stride);
}

/// Lays out each accumulator's partial results in the scratch buffer, such that
/// no two rows or vectors share a word.
static void addPartials(const LoopNest &nest, const BodyTraits &traits,
                        Lanes lanes, Split &split) {
  bool rowsAreLanes = lanes.count > 1 && !lanes.reduce(nest);
  int64_t offset = 0;
  for (ScalarType type : traits.accumulators) {
    Stream partials{Stream::Role::Output, getByteSize(type),
                    isHeldAsInteger(type),
                    planner::Place{planner::kScratchBuffer, offset}};
    Index strides(nest.numParallel);
    int64_t bytes = std::max(partials.bytes, kWordBytes);
    if (rowsAreLanes) {
      strides[lanes.loop] = partials.bytes;
      bytes = partials.bytes *
              llvm::alignTo(nest.loops[lanes.loop].extent, lanes.count);
    }
    for (int loop = nest.numParallel - 1; loop >= 0; --loop) {
      if (loop == lanes.loop)
        continue;
      strides[loop] = bytes;
      bytes *= nest.loops[loop].extent;
    }
    partials.shareStride = bytes;
    addStream(split.partial, partials, strides);

    partials.role = Stream::Role::Input;
    partials.shareStride = 0;
    strides.push_back(bytes);
    addStream(split.finish, partials, strides);
    offset = llvm::alignTo(offset + split.ways * bytes, kPairBytes);
  }
}

static bool fitsCall(const LoopNest &nest) {
  return llvm::count_if(nest.streams, [](const Stream &stream) {
           return !stream.isCounter();
         }) <= abi::kMaxOperands;
}

std::optional<Split> vectorizer::splitReduction(const LoopNest &nest,
                                                const BodyTraits &traits,
                                                Lanes lanes) {
  if (nest.getReductions().empty() || !nest.mayReassociate(traits))
    return std::nullopt;
  Split split;
  split.ways = chooseWays(nest, traits, lanes);
  if (split.ways == 1)
    return std::nullopt;

  StreamSet reduced = getMoved(nest.getReductions());
  bool storesAfter = false;
  for (auto [index, stream] : llvm::enumerate(nest.streams)) {
    bool isReduced = contains(reduced, index);
    // Narrow stores at each point would make the workers share words.
    if (stream.role == Stream::Role::Table ||
        (stream.isOutput() && isReduced &&
         lanes.count * stream.bytes < kWordBytes))
      return std::nullopt;
    storesAfter |= stream.isOutput() && !isReduced;
    split.partialStreams |= StreamSet{isReduced || !stream.isOutput()} << index;
    split.finishStreams |= StreamSet{!isReduced} << index;
  }
  auto isNarrowVector = [&](ScalarType type) {
    return lanes.count > 1 && !lanes.reduce(nest) &&
           lanes.count * getByteSize(type) < kWordBytes;
  };
  if (!storesAfter || llvm::any_of(traits.accumulators, isNarrowVector))
    return std::nullopt;

  split.partial = keepStreams(nest, split.partialStreams);
  split.partial.mayConstrainBanks &= traits.dotLanes != 0;
  split.finish = keepStreams(nest, split.finishStreams);
  split.finish.loops.truncate(nest.numParallel + 1);
  split.finish.loops.back().extent = split.ways;
  split.finish.limit.reset();
  split.finishTraits.maxLanes = std::min(traits.maxLanes, 4);
  addPartials(nest, traits, lanes, split);
  if (!fitsCall(split.partial) || !fitsCall(split.finish))
    return std::nullopt;
  return split;
}
