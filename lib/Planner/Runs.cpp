//===- Runs.cpp - Where the elements of a shard come from -----------------===//

#include "tile/Planner/Runs.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;

RunTracer::RunTracer(const Layout &source) : source(source) {
  for (const Partition &dim : source.dims) {
    std::vector<int64_t> &starts = origins.emplace_back(dim.size());
    std::exclusive_scan(dim.extents.begin(), dim.extents.end(), starts.begin(),
                        int64_t{0});
  }
}

/// The elements from `offset` to the end of the innermost loop's current pass.
static int64_t getRestOfLine(ArrayRef<StorageLoop> loops, int64_t offset) {
  int64_t count = loops.empty() ? 1 : loops.back().count;
  return (count - offset % count) % count;
}

RunTracer::Span RunTracer::locate(const Line &line, LoopCache &cache) const {
  size_t rank = source.getRank();
  Span span{source.first, 1, 0, 0, line.length};
  Index local(rank);
  Shape extents(rank), padded(rank);
  for (size_t dim = 0; dim < rank; ++dim) {
    const Partition &partition = source.dims[dim];
    size_t part = llvm::upper_bound(origins[dim], line.start[dim]) -
                  origins[dim].begin() - 1;
    local[dim] = line.start[dim] - origins[dim][part];
    extents[dim] = partition.extents[part];
    padded[dim] = llvm::alignTo(extents[dim], partition.pad);
    span.tile += partition.tiles[part];
    span.shardSize *= padded[dim];
    span.length =
        countInside(local[dim], line.step[dim], extents[dim], span.length);
  }

  auto *known =
      llvm::find_if(cache, [&](auto &entry) { return entry.first == padded; });
  if (known == cache.end())
    known = &cache.emplace_back(padded, source.order.getLoops(padded));
  ArrayRef<StorageLoop> loops = known->second;
  for (const StorageLoop &loop : loops) {
    int64_t digit = local[loop.dim] / loop.step % loop.count;
    span.offset += digit * loop.stride;
    if (loop.step != 1)
      continue;
    span.stride += line.step[loop.dim] * loop.stride;
    span.length =
        countInside(digit, line.step[loop.dim], loop.count, span.length);
  }
  if (span.length == 1)
    span.stride = 1;
  if (span.stride == 1 && !loops.empty() &&
      local[loops.back().dim] + span.length == extents[loops.back().dim])
    span.padding = getRestOfLine(loops, span.offset + span.length);
  return span;
}

void RunTracer::append(Span span, int64_t destination,
                       std::vector<Run> &runs) const {
  auto replicas = llvm::seq<int64_t>(source.replicas.size());
  while (span.length > 0) {
    int64_t replica = *llvm::partition_point(replicas, [&](int64_t number) {
      return source.getReplicaRange(span.shardSize, number).second <=
             span.offset;
    });
    auto [begin, end] = source.getReplicaRange(span.shardSize, replica);
    Run run{span.tile + source.replicas[replica], span.offset - begin,
            span.stride, destination,
            countInside(span.offset - begin, span.stride, end - begin,
                        span.length)};
    span.offset += run.length * span.stride;
    span.length -= run.length;
    destination += run.length;

    Run *last = runs.empty() ? nullptr : &runs.back();
    if (last && last->tile == run.tile && last->sourceStride == 1 &&
        run.sourceStride == 1 && last->source + last->length == run.source &&
        last->destination + last->length == run.destination)
      last->length += run.length;
    else
      runs.push_back(run);
  }
}

void RunTracer::trace(const View &view, const Layout &destination,
                      int64_t shardNumber, int64_t begin, int64_t end,
                      std::vector<Run> &runs) const {
  // Moving padding along with the data makes runs longer and saves a fill.
  bool paddingMoves = source.zeroPadding || !destination.zeroPadding;
  if (paddingMoves && view.isIdentity() && source.hasSameShards(destination)) {
    Shard whole = source.getShard(shardNumber);
    return append({whole.tile, whole.size(), begin, 1, end - begin}, 0, runs);
  }

  Shard shard = destination.getShard(shardNumber);
  LoopCache cache;
  shard.forEachLine(begin, end, [&](int64_t offset, const Line &whole) {
    for (Line rest = whole; rest.length > 0;) {
      Line traced = rest;
      if (view.traceToSource(traced)) {
        Span span = locate(traced, cache);
        traced.length = span.length;
        if (paddingMoves && span.length == rest.length)
          span.length += std::min(
              {span.padding, getRestOfLine(shard.loops, offset + span.length),
               end - offset - span.length});
        append(span, offset - begin, runs);
      }
      offset += traced.length;
      rest.dropFront(traced.length);
    }
  });
}
