//===- Lanes.cpp - Which loop of a nest fills the vectors -----------------===//
//
// Compiling every candidate would take too long, so they are compared by an
// estimate. Only the choice rests on it: the price of a call is always exact.
//
//===----------------------------------------------------------------------===//

#include "Lanes.h"

#include "tile/Target/Machine/Machine.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::vectorizer;
using llvm::divideCeilSigned;

/// To store less than a word is to load, change and store the word.
static constexpr int kNarrowStoreSlots = 7;
/// What fewer lanes must save, in cycles, to be worth one more kernel.
static constexpr int kVarietyCycles = 24;

/// A power of two up to `widest` that divides the address of every vector.
static int getAlignment(const LoopNest &nest, Lanes lanes, int stream,
                        int widest) {
  const Stream &walk = nest.streams[stream];
  int64_t bits = widest | walk.offsetMultiple | walk.shareStride |
                 (walk.place.offset + lanes.head * walk.bytes);
  for (int loop = 0; loop < nest.getNumLoops(); ++loop)
    bits |= nest.loops[loop].strides[stream] *
            (loop == lanes.loop ? lanes.count : 1);
  return bits & -bits;
}

int vectorizer::getGranule(const LoopNest &nest, Lanes lanes, int stream,
                           int widest) {
  const Stream &walk = nest.streams[stream];
  if (lanes.count == 1 || walk.isCounter() ||
      nest.loops[lanes.loop].strides[stream] != walk.bytes)
    return 0;
  return getAlignment(nest, lanes, stream,
                      walk.isInteger ? kWordBytes : widest);
}

int vectorizer::estimateSlots(const LoopNest &nest, const BodyTraits &traits,
                              Lanes lanes, StreamSet moved) {
  StreamSet varying = lanes.getMoved(nest);
  int main = 0, aux = 0;
  for (int stream = 0; stream < nest.getNumStreams(); ++stream) {
    if (!contains(moved, stream))
      continue;
    const Stream &walk = nest.streams[stream];
    if (!contains(varying, stream)) {
      main +=
          walk.isOutput() && walk.bytes < kWordBytes ? kNarrowStoreSlots : 1;
      continue;
    }
    int granule = getGranule(nest, lanes, stream);
    int accesses = granule ? lanes.count * walk.bytes / granule : lanes.count;
    main += accesses;
    // Pieces of a register are joined in pairs.
    if ((granule ? granule : walk.bytes) < kWordBytes)
      aux += accesses / 2;
  }
  for (const BodyTraits::Work &work : traits.work) {
    if (!(work.sources & moved))
      continue;
    int count = work.sources & varying ? lanes.count : 1;
    main += work.integerSlots * count;
    aux += work.halfSlots * divideCeilSigned(count, 4) +
           work.singleSlots * divideCeilSigned(count, 2) +
           work.octetSlots * (count == 8 ? 1 : 2);
  }
  return std::max({main, aux, 1});
}

/// For the trips of the vector loop that `lanes` covers.
static int64_t estimateCycles(const LoopNest &nest, const BodyTraits &traits,
                              Lanes lanes) {
  int64_t rows = 1, trips = 1;
  for (int loop = 0; loop < nest.getNumLoops(); ++loop) {
    int64_t extent = nest.loops[loop].extent;
    if (loop == lanes.loop)
      extent = divideCeilSigned(extent - lanes.head - lanes.tail, lanes.count);
    (loop < nest.numParallel ? rows : trips) *= extent;
  }
  StreamSet reduced = getMoved(nest.getReductions());
  int64_t tripSlots = 0;
  int64_t rowSlots = estimateSlots(nest, traits, lanes, ~reduced);
  if (!nest.getReductions().empty()) {
    tripSlots = trips * estimateSlots(nest, traits, lanes, reduced);
    rowSlots += kLoopSlots + (lanes.reduce(nest) ? 3 * lanes.count / 2 : 0);
  }
  // Six slots pass in the time of one, if all workers are busy.
  int64_t cycles = llvm::alignTo(rows, kNumWorkers) * (tripSlots + rowSlots);
  if (!nest.mayReassociate(traits))
    return cycles;
  return std::min(cycles,
                  rows * (tripSlots + kNumWorkers * rowSlots) + kCallCycles);
}

/// Whether every stream can be accessed a vector at a time.
static bool isLegal(const LoopNest &nest, const BodyTraits &traits,
                    Lanes lanes) {
  StreamSet varying = lanes.getMoved(nest);
  if (traits.offsetSources & varying)
    return false;
  StreamSet reduced = getMoved(nest.getReductions());
  for (int stream = 0; stream < nest.getNumStreams(); ++stream) {
    int granule = getGranule(nest, lanes, stream);
    switch (nest.streams[stream].role) {
    case Stream::Role::Output:
      if (granule < kWordBytes &&
          (!lanes.reduce(nest) || contains(reduced, stream)))
        return false;
      break;
    case Stream::Role::Table:
      // An offset cannot be masked in some lanes only.
      if ((!granule && contains(varying, stream)) ||
          (nest.limit && lanes.reduce(nest)))
        return false;
      break;
    case Stream::Role::Input:
      // A gather takes one access for each lane.
      if (!granule && contains(varying, stream) &&
          nest.streams[stream].bytes > kWordBytes)
        return false;
      break;
    case Stream::Role::Counter:
      break;
    }
  }
  return true;
}

/// Whether the last vector may run `excess` lanes past the end of the loop.
static bool mayOverrun(const LoopNest &nest, Lanes lanes, int64_t excess) {
  // Only one loop can be masked.
  if (nest.limit && lanes.loop > nest.numParallel)
    return false;
  for (int stream = 0; stream < nest.getNumStreams(); ++stream) {
    const Stream &walk = nest.streams[stream];
    if (!contains(lanes.getMoved(nest), stream) || walk.isCounter())
      continue;
    if (!getGranule(nest, lanes, stream))
      return false;
    // Nothing is known of the bytes between an output's rows.
    auto moves = [&](const Loop &loop) { return loop.strides[stream] != 0; };
    if (walk.isOutput() && (walk.slack < excess * walk.bytes ||
                            llvm::count_if(nest.loops, moves) > 1))
      return false;
  }
  return true;
}

/// Settles what becomes of the end of the loop, and estimates all the calls.
static std::optional<int64_t> evaluate(const LoopNest &nest,
                                       const BodyTraits &traits, Lanes &lanes) {
  int64_t extent = nest.loops[lanes.loop].extent;
  if (lanes.head >= extent || !isLegal(nest, traits, lanes))
    return std::nullopt;
  int64_t rest = (extent - lanes.head) % lanes.count;
  if (rest && !mayOverrun(nest, lanes, lanes.count - rest)) {
    if (lanes.reduce(nest) || lanes.head + rest == extent)
      return std::nullopt;
    lanes.tail = rest;
  }
  int64_t cycles = estimateCycles(nest, traits, lanes);
  for (int64_t peeled : {lanes.head, lanes.tail})
    if (peeled)
      cycles += kCallCycles +
                estimateCycles(nest.slice(lanes.loop, 0, peeled), traits, {});
  return cycles;
}

Lanes vectorizer::chooseLanes(const LoopNest &nest, const BodyTraits &traits) {
  int bytes = nest.streams.front().bytes;
  int most = traits.bitwiseIn ? kPairBytes / bytes : traits.maxLanes;
  Lanes best;
  int64_t fewest = estimateCycles(nest, traits, best) + kVarietyCycles;

  SmallVector<int, 4> loops = llvm::to_vector<4>(llvm::seq(nest.numParallel));
  if (!nest.getReductions().empty() && nest.mayReassociate(traits))
    loops.push_back(nest.getNumLoops() - 1);
  for (int loop : loops) {
    for (int count = most; count > 1; count /= 2) {
      int heads =
          loop < nest.numParallel ? std::min(count, kPairBytes / bytes) : 1;
      for (int head = 0; head < heads; ++head) {
        Lanes lanes{count, loop, head};
        std::optional<int64_t> cycles = evaluate(nest, traits, lanes);
        if (cycles && count < most)
          *cycles += kVarietyCycles;
        if (cycles && *cycles < fewest) {
          best = lanes;
          fewest = *cycles;
        }
      }
    }
  }
  return best;
}
