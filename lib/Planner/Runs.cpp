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

std::pair<int64_t, int64_t> RunTracer::countAlike(const View &view,
                                                  const Line &first,
                                                  const StorageLoop &step,
                                                  int64_t lines,
                                                  LoopCache &cache) const {
  // Every bound on the way is linear, so what holds at both ends holds between.
  int64_t distance = 0;
  for (int64_t along : {int64_t{0}, first.length - 1}) {
    Line across = first;
    across.dropFront(along);
    llvm::fill(across.step, 0);
    across.step[step.dim] = step.step;
    across.length = lines;
    view.traceToSource(across);
    Span span = locate(across, cache);
    lines = span.length;
    distance = span.stride;
    if (lines == 1)
      break;
  }
  return {lines, distance};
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
  int64_t width = shard.loops.empty() ? 1 : shard.loops.back().count;
  // Lines that follow each other through the view and the source are traced at
  // once, so that the time goes with the runs and not with the elements.
  int64_t lines = 1;
  auto appendLines = [&](Span span, int64_t offset, const Line &line) {
    const StorageLoop &step = shard.loops.end()[-2];
    int64_t left =
        shard.origin[step.dim] + shard.extents[step.dim] - line.start[step.dim];
    int64_t most = std::min({step.count - offset / width % step.count,
                             llvm::divideCeilSigned(left, step.step),
                             (end - offset) / width});
    int64_t distance = 0;
    if (most > 1)
      std::tie(lines, distance) = countAlike(view, line, step, most, cache);
    if (destination.zeroPadding && lines > 1 && span.length > line.length) {
      // Lines that back away from the source's edge have data behind them.
      Line last = line;
      last.start[step.dim] += (lines - 1) * step.step;
      view.traceToSource(last);
      if (locate(last, cache).padding < span.length - line.length)
        lines = 1;
    }
    if (span.length == width && span.stride == 1 && distance == width) {
      span.length *= lines;
      return append(span, offset - begin, runs);
    }
    for (int64_t number = 0; number < lines; ++number, span.offset += distance)
      append(span, offset + number * width - begin, runs);
  };
  auto traceLine = [&](int64_t offset, const Line &whole) {
    for (Line rest = whole; rest.length > 0;) {
      Line traced = rest;
      if (view.traceToSource(traced)) {
        Span span = locate(traced, cache);
        traced.length = span.length;
        if (paddingMoves && span.length == rest.length)
          span.length += std::min(
              {span.padding, getRestOfLine(shard.loops, offset + span.length),
               end - offset - span.length});
        if (traced.length == whole.length && offset % width == 0 &&
            shard.loops.size() > 1)
          appendLines(span, offset, whole);
        else
          append(span, offset - begin, runs);
      }
      offset += traced.length;
      rest.dropFront(traced.length);
    }
  };
  for (int64_t offset = begin; offset < end;) {
    int64_t start = llvm::alignDown(offset, width);
    lines = 1;
    shard.forEachLine(offset, std::min(end, start + width), traceLine);
    offset = start + lines * width;
  }
}
