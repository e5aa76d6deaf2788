//===- Sweep.cpp - One kernel's visit of a shard --------------------------===//

#include "tile/Planner/Sweep.h"

#include "tile/Planner/StepCalls.h"
#include "tile/Target/Layout/Digits.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace tile;
using namespace tile::planner;

Shape planner::getExtents(const Shard &shard) {
  return llvm::map_to_vector<6>(shard.loops, std::mem_fn(&StorageLoop::count));
}

Walk planner::walkShard(ScalarType type, int buffer, const Shard &shard) {
  Walk walk = getFlatWalk(type, buffer, shard.size());
  walk.strides =
      llvm::map_to_vector<6>(shard.loops, std::mem_fn(&StorageLoop::stride));
  return walk;
}

Walk planner::walkBox(ScalarType type, int buffer, const Shard &shard,
                      ArrayRef<int64_t> stored) {
  Walk walk = getFlatWalk(type, buffer, getNumElements(stored));
  walk.strides = llvm::map_to_vector<6>(shard.loops, [&](StorageLoop loop) {
    return stored[loop.dim] == 1
               ? 0
               : loop.step * getNumElements(stored.drop_front(loop.dim + 1));
  });
  return walk;
}

int64_t planner::getOffset(const Shard &shard, int dim, int64_t distance) {
  return getStorageOffset(shard.loops, dim, distance);
}

/// Makes two loops of the one that runs past `step` along `dim`, if any does.
static void cutLoops(Shard &shard, int dim, int64_t step) {
  StorageLoop *loop = llvm::find_if(shard.loops, [&](StorageLoop own) {
    return own.dim == dim && own.step < step && step < own.step * own.count;
  });
  if (loop == shard.loops.end())
    return;
  int64_t inner = step / loop->step;
  int64_t outer = std::exchange(loop->count, inner) / inner;
  shard.loops.insert(loop, {dim, step, outer, loop->stride * inner});
}

Walk planner::walkWithin(ScalarType type, int buffer, Shard &shard,
                         const Shard &whole) {
  // Leading dimensions that only `whole` has are at their first index.
  int extra = whole.origin.size() - shard.origin.size();
  for (const StorageLoop &loop : whole.loops)
    cutLoops(shard, loop.dim - extra, loop.step);

  Walk walk{type, {buffer}};
  for (auto [dim, origin] : llvm::enumerate(shard.origin))
    walk.place.offset +=
        getByteSize(type) *
        getOffset(whole, dim + extra, origin - whole.origin[dim + extra]);
  for (const StorageLoop &loop : shard.loops)
    walk.strides.push_back(getOffset(whole, loop.dim + extra, loop.step));
  return walk;
}

Sweep planner::getSumSweep(KernelLibrary &library, const Shard &shard,
                           const Sum &sum) {
  // The product before it needed about as much interleaved memory, and by now
  // has given back its weights' share.
  constexpr int64_t kMostBytes = (kLoadableEnd - kInterleavedBegin) / 2;

  ScalarType type = sum.seed.type;
  Walk result{type, {0}, walkShard(type, 0, shard).strides};
  Walk seed{type, sum.seed.place, sum.seed.strides};
  Walk rest{type, sum.rest.place, sum.rest.strides};
  result.strides.push_back(0);
  seed.strides.push_back(0);
  rest.strides.push_back(shard.size());
  Shape extents = getExtents(shard);
  extents.push_back(sum.terms);
  int64_t bytes = sum.terms * shard.size() * getByteSize(type) +
                  std::max(sum.sourceBytes, shard.size() * getByteSize(type));
  return {sum.isDisjoint ? &library.getMerge(type) : &library.getSum(type),
          {.extents = extents,
           .numReductions = 1,
           .outputs = {result},
           .inputs = {seed, rest},
           .mayConstrainBanks = bytes <= kMostBytes}};
}

Calls planner::getCalls(KernelLibrary &library, Sweep sweep) {
  library.appendCalls(*sweep.computation, sweep.nest, sweep.before);
  return std::move(sweep.before);
}
