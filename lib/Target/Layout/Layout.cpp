//===- Layout.cpp - How a tensor lies on the tiles ------------------------===//

#include "tile/Target/Layout/Layout.h"

#include "tile/Support/Error.h"
#include "tile/Target/Layout/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tile;

/// Where part `part` begins when `extent` is dealt out in `unit`s.
static int64_t getDealtBegin(int64_t extent, int64_t parts, int64_t unit,
                             int64_t part) {
  int64_t units = llvm::divideCeilSigned(extent, unit);
  return std::min(
      extent, unit * (part * (units / parts) + std::min(part, units % parts)));
}

Partition Partition::deal(int64_t extent, int64_t parts, int64_t unit,
                          int tileStride) {
  parts = std::min(parts, llvm::divideCeilSigned(extent, unit));
  Partition partition;
  for (int64_t part = 0; part < parts; ++part)
    partition.extents.push_back(getDealtBegin(extent, parts, unit, part + 1) -
                                getDealtBegin(extent, parts, unit, part));
  partition.tiles = getStridedTiles(parts, tileStride);
  return partition;
}

std::vector<int> tile::getStridedTiles(int64_t count, int stride) {
  std::vector<int> tiles(count);
  for (int position = 0; position < count; ++position)
    tiles[position] = position * stride;
  return tiles;
}

void Shard::forEachLine(int64_t begin, int64_t end,
                        function_ref<void(int64_t, const Line &)> visit) const {
  Line line{origin, Index(origin.size(), 0), 1};
  if (loops.empty()) {
    if (begin < end)
      visit(0, line);
    return;
  }
  const StorageLoop &inner = loops.back();
  line.step[inner.dim] = 1;
  for (int64_t offset = begin; offset < end;) {
    line.start = origin;
    int64_t rest = offset;
    for (const StorageLoop &loop : llvm::drop_end(loops)) {
      line.start[loop.dim] += rest / loop.stride * loop.step;
      rest %= loop.stride;
    }
    line.start[inner.dim] += rest;
    int64_t stored = std::min(inner.count - rest, end - offset);
    line.length = stored;
    for (int dim = 0, rank = origin.size(); dim < rank; ++dim) {
      int64_t left = origin[dim] + extents[dim] - line.start[dim];
      if (dim == inner.dim || left <= 0)
        line.length = std::min(line.length, left);
    }
    if (line.length > 0)
      visit(offset, line);
    offset += stored;
  }
}

Shape Layout::getShape() const {
  return llvm::map_to_vector<6>(
      dims, [](const Partition &dim) { return llvm::sum_of(dim.extents); });
}

Shape Layout::getGrid() const {
  return llvm::map_to_vector<6>(
      dims, [](const Partition &dim) { return dim.size(); });
}

Shard Layout::getShard(int64_t number) const {
  Shard shard;
  shard.tile = first;
  for (auto [dim, part] : llvm::zip(dims, delinearize(number, getGrid()))) {
    shard.origin.push_back(
        llvm::sum_of(ArrayRef(dim.extents).take_front(part)));
    shard.extents.push_back(dim.extents[part]);
    shard.padded.push_back(llvm::alignTo(dim.extents[part], dim.pad));
    shard.tile += dim.tiles[part];
  }
  shard.loops = order.getLoops(shard.padded);
  return shard;
}

std::pair<int64_t, int64_t> Layout::getReplicaRange(int64_t size,
                                                    int64_t replica) const {
  if (!spread)
    return {0, size};
  return {getDealtBegin(size, replicas.size(), kSpreadUnit, replica),
          getDealtBegin(size, replicas.size(), kSpreadUnit, replica + 1)};
}

std::vector<Piece> Layout::getPieces() const {
  std::vector<Piece> shards = {{first, 0, 0, 1}}, pieces;
  for (const Partition &dim : dims) {
    std::vector<Piece> finer;
    for (const Piece &shard : shards)
      for (auto [extent, tile] : llvm::zip(dim.extents, dim.tiles))
        finer.push_back({shard.tile + tile, int(finer.size()), 0,
                         shard.end * int64_t(llvm::alignTo(extent, dim.pad))});
    shards = std::move(finer);
  }
  for (const Piece &shard : shards) {
    for (auto [replica, tile] : llvm::enumerate(replicas)) {
      auto [begin, end] = getReplicaRange(shard.size(), replica);
      if (begin < end)
        pieces.push_back({shard.tile + tile, shard.shard, begin, end});
    }
  }
  return pieces;
}

int64_t Layout::getLargestPiece() const {
  int64_t size = 1;
  for (const Partition &dim : dims)
    size *= llvm::alignTo(*llvm::max_element(dim.extents), dim.pad);
  return getReplicaRange(size, 0).second;
}

bool Layout::hasPadding() const {
  return llvm::any_of(dims, [](const Partition &dim) {
    return dim.pad > 1 && llvm::any_of(dim.extents, [&](int64_t extent) {
             return extent % dim.pad != 0;
           });
  });
}

bool Layout::hasSameShards(const Layout &other) const {
  return order == other.order &&
         llvm::equal(dims, other.dims, [](auto &mine, auto &theirs) {
           return mine.pad == theirs.pad && mine.extents == theirs.extents;
         });
}

llvm::Error Layout::verify(int numTiles) const {
  if (!order.isRowMajor() && getRank() < 2)
    return makeError("this storage order needs at least two dimensions");
  if (order.grain < 1)
    return makeError("the grain must be positive");
  if (replicas.empty())
    return makeError("a shard needs at least one replica");

  auto isOffset = [&](int tile) { return tile >= 0 && tile < numTiles; };
  bool offsetsFit = isOffset(first) && llvm::all_of(replicas, isOffset);
  int64_t holders = replicas.size();
  uint64_t elements = 1;
  Shape multiples = order.getMultiples(getRank());
  for (auto [number, dim] : llvm::enumerate(dims)) {
    if (dim.extents.empty() || *llvm::min_element(dim.extents) < 1)
      return makeError("dimension {0} has an empty shard", number);
    if (dim.tiles.size() != dim.extents.size())
      return makeError("dimension {0} has {1} shards but {2} tile offsets",
                       number, dim.extents.size(), dim.tiles.size());
    if (dim.pad < 1 || dim.pad % multiples[number] != 0)
      return makeError("the storage order needs dimension {0} padded to a "
                       "multiple of {1}",
                       number, multiples[number]);
    int64_t largest = *llvm::max_element(dim.extents);
    elements =
        llvm::SaturatingMultiply(elements, llvm::alignTo(largest, dim.pad));
    if (elements > kMaxShardElements)
      return makeError("a shard has more than {0} elements", kMaxShardElements);
    holders = std::min<int64_t>(holders * dim.size(), numTiles + 1);
    offsetsFit &= llvm::all_of(dim.tiles, isOffset);
  }
  if (holders > numTiles || !offsetsFit)
    return makeError("the layout does not fit on {0} tiles", numTiles);

  std::vector<bool> taken(numTiles);
  for (const Piece &piece : getPieces()) {
    if (piece.tile >= numTiles)
      return makeError("the layout does not fit on {0} tiles", numTiles);
    if (taken[piece.tile])
      return makeError("tile {0} holds two pieces", piece.tile);
    taken[piece.tile] = true;
  }
  return llvm::Error::success();
}

llvm::hash_code tile::hash_value(const Layout &layout) {
  llvm::hash_code hash = llvm::hash_combine(
      layout.order.kind, layout.order.grain, layout.order.transposed,
      layout.zeroPadding, layout.first, layout.spread,
      llvm::hash_combine_range(layout.replicas));
  for (const Partition &dim : layout.dims)
    hash =
        llvm::hash_combine(hash, dim.pad, llvm::hash_combine_range(dim.extents),
                           llvm::hash_combine_range(dim.tiles));
  return hash;
}
