//===- LoopNest.cpp - A nest in the form that is easy to rewrite ----------===//

#include "LoopNest.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::vectorizer;

StreamSet Loop::getMoved() const {
  StreamSet moved = 0;
  for (auto [stream, stride] : llvm::enumerate(strides))
    moved |= StreamSet{stride != 0} << stream;
  return moved;
}

StreamSet vectorizer::getMoved(ArrayRef<Loop> loops) {
  StreamSet moved = 0;
  for (const Loop &loop : loops)
    moved |= loop.getMoved();
  return moved;
}

int64_t vectorizer::countPoints(ArrayRef<Loop> loops) {
  int64_t points = 1;
  for (const Loop &loop : loops)
    points *= loop.extent;
  return points;
}

LoopNest LoopNest::get(const planner::Nest &nest, const BodyTraits &traits) {
  using enum Stream::Role;
  LoopNest result;
  result.numParallel = nest.extents.size() - nest.numReductions;
  result.limit = nest.limit;
  result.scalars = nest.scalars;
  result.mayConstrainBanks = nest.mayConstrainBanks;
  for (int64_t extent : nest.extents)
    result.loops.push_back({extent, {}});

  auto add = [&](const Stream &stream, ArrayRef<int64_t> strides, int unit) {
    result.streams.push_back(stream);
    for (auto [loop, stride] : llvm::zip_equal(result.loops, strides))
      loop.strides.push_back(stride * unit);
  };
  auto addWalk = [&](Stream::Role role, const planner::Walk &walk) {
    int bytes = getByteSize(walk.type);
    planner::Place place{result.getNumStreams(),
                         llvm::mod(walk.place.offset, kQuadBytes)};
    add({role, bytes, isHeldAsInteger(traits.bitwiseIn.value_or(walk.type)),
         place, walk.reach * bytes,
         role == Table ? walk.offsetMultiple * bytes : 0, walk.slack},
        walk.strides, bytes);
  };
  for (const planner::Walk &walk : nest.outputs)
    addWalk(Output, walk);
  for (const planner::Walk &walk : nest.inputs) {
    addWalk(walk.reach ? Table : Input, walk);
    if (traits.wantsApart && walk.place.buffer == nest.outputs[0].place.buffer)
      result.mayConstrainBanks = false;
  }
  for (const planner::Counter &counter : nest.counters)
    add({Counter, 0, true, {0, counter.start}}, counter.steps, 1);
  return result;
}

Span LoopNest::getSpan(int stream) const {
  const Stream &walk = streams[stream];
  Span span{walk.place.offset,
            walk.place.offset + std::max<int64_t>(walk.bytes, walk.reach)};
  for (const Loop &loop : loops) {
    int64_t distance = (loop.extent - 1) * loop.strides[stream];
    (distance < 0 ? span.begin : span.end) += distance;
  }
  return span;
}

bool LoopNest::mayReassociate(const BodyTraits &traits) const {
  return traits.isReassociable &&
         !(traits.readSums & getMoved(getReductions()));
}

LoopNest LoopNest::slice(int loop, int64_t begin, int64_t end) const {
  LoopNest part = *this;
  part.loops[loop].extent = end - begin;
  for (auto [stream, stride] : llvm::zip(part.streams, loops[loop].strides)) {
    stream.place.offset += begin * stride;
    if (end != loops[loop].extent)
      stream.slack = 0;
  }
  return part;
}

/// Whether a trip of `outer` leads where one more of `inner` would.
static bool continues(const Loop &outer, const Loop &inner) {
  return llvm::equal(outer.strides, inner.strides,
                     [&](int64_t outerStride, int64_t innerStride) {
                       return outerStride == innerStride * inner.extent;
                     });
}

static void appendMerged(ArrayRef<Loop> loops, SmallVectorImpl<Loop> &merged) {
  size_t first = merged.size();
  for (const Loop &loop : loops) {
    if (loop.extent == 1)
      continue;
    if (merged.size() > first && continues(merged.back(), loop))
      merged.back() = {merged.back().extent * loop.extent, loop.strides};
    else
      merged.push_back(loop);
  }
}

/// Puts the loops with the longest strides outermost, by the first stream that
/// they move.
static void sortByStride(MutableArrayRef<Loop> loops) {
  StreamSet moved = getMoved(loops);
  if (!moved)
    return;
  int stream = llvm::countr_zero(moved);
  llvm::stable_sort(loops, [&](const Loop &a, const Loop &b) {
    return std::abs(a.strides[stream]) > std::abs(b.strides[stream]);
  });
}

static void simplifyParallel(LoopNest &nest, SmallVectorImpl<Loop> &merged) {
  auto loops = MutableArrayRef(nest.loops).take_front(nest.numParallel);
  for (Loop &loop : loops) {
    if (loop.strides.front() >= 0)
      continue;
    for (auto [stream, stride] : llvm::zip(nest.streams, loop.strides)) {
      stream.place.offset += (loop.extent - 1) * stride;
      stride = -stride;
    }
  }
  sortByStride(loops);
  appendMerged(loops, merged);
}

static void simplifyReductions(LoopNest &nest, const BodyTraits &traits,
                               SmallVectorImpl<Loop> &merged) {
  auto loops = MutableArrayRef(nest.loops).drop_front(nest.numParallel);
  if (nest.limit >= countPoints(loops))
    nest.limit.reset();
  if (!nest.limit) {
    if (nest.mayReassociate(traits))
      sortByStride(loops);
    return appendMerged(loops, merged);
  }

  // A single loop that has no zeros to store can simply stop at the limit.
  SmallVector<Loop, 4> whole;
  appendMerged(loops, whole);
  auto isStored = [&](int stream) {
    return nest.streams[stream].isOutput() && whole.front().strides[stream];
  };
  if (whole.size() == 1 && nest.limit > 1 &&
      llvm::none_of(llvm::seq(nest.getNumStreams()), isStored)) {
    merged.push_back({*nest.limit, whole.front().strides});
    nest.limit.reset();
    return;
  }
  merged.push_back(loops.front());
  appendMerged(loops.drop_front(), merged);
}

/// Gives a bitwise body the widest elements, up to a word, that make up the
/// same bytes. Returns whether that changed anything.
static bool resizeElements(LoopNest &nest) {
  int bytes = nest.streams.front().bytes;
  auto isAdjacent = [&](const Loop &loop) {
    return llvm::count(loop.strides, bytes) == nest.getNumStreams();
  };
  if (bytes > kWordBytes) {
    Loop words{bytes / kWordBytes, {}};
    words.strides.assign(nest.streams.size(), kWordBytes);
    nest.loops.insert(nest.loops.begin() + nest.numParallel++, words);
    bytes = kWordBytes;
  } else {
    if (nest.numParallel == 0 || !isAdjacent(nest.getParallel().back()))
      return false;
    Loop &run = nest.loops[nest.numParallel - 1];
    int64_t unit = std::gcd<int64_t>(kWordBytes, run.extent * bytes);
    for (const Stream &stream : nest.streams)
      unit = std::gcd(unit, stream.place.offset);
    for (const Loop &loop : nest.loops)
      if (&loop != &run)
        for (int64_t stride : loop.strides)
          unit = std::gcd(unit, stride);
    if (unit <= bytes)
      return false;
    run.extent = run.extent * bytes / unit;
    run.strides.assign(nest.streams.size(), unit);
    bytes = unit;
  }
  for (Stream &stream : nest.streams)
    stream.bytes = bytes;
  return true;
}

void LoopNest::simplify(const BodyTraits &traits) {
  do {
    SmallVector<Loop, 4> merged;
    simplifyParallel(*this, merged);
    int parallel = merged.size();
    simplifyReductions(*this, traits, merged);
    loops = std::move(merged);
    numParallel = parallel;
  } while (traits.bitwiseIn && resizeElements(*this));
}
