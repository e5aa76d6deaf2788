//===- Layouts.cpp - Families of layouts worth trying ---------------------===//

#include "tile/Planner/Layouts.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;
using llvm::divideCeilSigned;

/// Cuts `shape` into at most `numTiles` boxes with the smallest largest box,
/// and gives that box's size. Among equals, outer dimensions are cut finest.
static int64_t cutEvenly(ArrayRef<int64_t> shape, int64_t numTiles,
                         Shape &grid) {
  grid.clear();
  if (shape.empty())
    return 1;
  int64_t best = INT64_MAX, extent = shape.front();
  Shape rest;
  for (int64_t parts = std::min(extent, numTiles); parts > 0; --parts) {
    int64_t largest = divideCeilSigned(extent, parts);
    parts = divideCeilSigned(extent, largest);
    int64_t size =
        largest * cutEvenly(shape.drop_front(), numTiles / parts, rest);
    if (size < best) {
      best = size;
      grid = rest;
      grid.insert(grid.begin(), parts);
    }
  }
  return best;
}

Layout planner::getRowLayout(ArrayRef<int64_t> shape, int numTiles,
                             int64_t parts, int64_t unit) {
  Layout layout;
  if (shape.empty())
    return layout;
  parts = std::min(
      {parts, int64_t{numTiles}, divideCeilSigned(shape.back(), unit)});
  Shape grid;
  cutEvenly(shape.drop_back(), numTiles / parts, grid);
  layout.dims.resize(shape.size());
  int stride = 1;
  for (size_t dim = grid.size(); dim-- > 0;) {
    layout.dims[dim] = Partition::deal(shape[dim], grid[dim], 1, stride);
    stride *= grid[dim];
  }
  if (stride > 1 && stride % 2 != 0 && (stride + 1) * parts <= numTiles)
    ++stride;
  layout.dims.back() = Partition::deal(shape.back(), parts, unit, stride);
  return layout;
}

/// Panels of every GEMM operand are whole multiples of this many columns.
static constexpr int64_t kColumnUnit = 32;

SmallVector<Layout> planner::getSquarerRowLayouts(ArrayRef<int64_t> shape,
                                                  int numTiles) {
  // As many as there are workers.
  constexpr int64_t kMostRows = 6;
  // How far above an even share a shard may be.
  constexpr double kMostExcess = 1.3;
  constexpr size_t kMostLayouts = 3;

  // The second list is of those whose rows leave some workers idle.
  SmallVector<Layout> layouts, uneven;
  if (shape.size() < 2 || shape.back() % kColumnUnit != 0)
    return layouts;
  int64_t units = shape.back() / kColumnUnit;
  for (int64_t parts = 2; parts <= std::min<int64_t>(units, numTiles);
       ++parts) {
    if (units % parts != 0)
      continue;
    Layout layout = getRowLayout(shape, numTiles, parts, kColumnUnit);
    int64_t size = layout.getLargestPiece(), rows = size * parts / shape.back();
    if (rows > 2 * kMostRows)
      break;
    if (rows > 1 && size * numTiles <= kMostExcess * getNumElements(shape))
      (kMostRows % rows == 0 ? layouts : uneven).push_back(std::move(layout));
  }
  // Those must be as small as the others to be worth trying.
  int64_t smallest = INT64_MAX;
  for (const Layout &layout : layouts)
    smallest = std::min(smallest, layout.getLargestPiece());
  for (Layout &layout : uneven)
    if (layout.getLargestPiece() <= smallest && layouts.size() < kMostLayouts)
      layouts.push_back(std::move(layout));
  return layouts;
}

SmallVector<Layout> planner::getRowLayouts(ArrayRef<int64_t> shape,
                                           int numTiles) {
  // Below this many elements a tile, launches and barriers outweigh the work.
  constexpr int64_t kSmallShard = 256;

  SmallVector<Layout> layouts;
  int64_t elements = getNumElements(shape);
  for (int tiles = numTiles; tiles > 0; tiles /= 8) {
    // A finer split must shrink the shards by a good part to be worth trying.
    int64_t smallest = INT64_MAX;
    int64_t most = !shape.empty()
                       ? std::min<int64_t>(tiles, shape.back() / kColumnUnit)
                       : 1;
    for (int64_t parts = 1; parts <= std::max<int64_t>(most, 1);
         parts += 1 + parts / 4) {
      Layout layout = getRowLayout(shape, tiles, parts, kColumnUnit);
      int64_t size = layout.getLargestPiece();
      if (size > 0.7 * smallest)
        continue;
      smallest = size;
      if (!llvm::is_contained(layouts, layout))
        layouts.push_back(std::move(layout));
    }
    if (elements / tiles >= kSmallShard)
      break;
  }
  for (Layout &layout : getSquarerRowLayouts(shape, numTiles))
    if (!llvm::is_contained(layouts, layout))
      layouts.push_back(std::move(layout));
  return layouts;
}

std::optional<Layout> planner::getStripLayout(ArrayRef<int64_t> shape,
                                              int numTiles) {
  if (shape.size() != 2 || shape[1] % kPanelColumns != 0 ||
      shape[1] / kPanelColumns > numTiles)
    return std::nullopt;
  int64_t strips = shape[1] / kPanelColumns;
  Partition rows =
      Partition::deal(shape[0], numTiles / strips, kPanelColumns, 1);
  // A GEMM wants its last panel filled up with zeros.
  bool isRagged = shape[0] % kPanelColumns != 0;
  rows.pad = isRagged ? kPanelColumns : 1;
  return Layout{.dims = {rows, Partition::deal(shape[1], strips, kPanelColumns,
                                               rows.size())},
                .zeroPadding = isRagged};
}

Layout planner::withOrder(Layout layout, StorageOrder order, bool zeroPadding) {
  layout.order = order;
  layout.zeroPadding = zeroPadding;
  for (auto [dim, multiple] :
       llvm::zip(layout.dims, order.getMultiples(layout.getRank())))
    dim.pad = multiple;
  return layout;
}

void planner::addReplicas(Layout &layout, ArrayRef<int> offsets) {
  std::vector<int> replicas;
  for (int replica : layout.replicas)
    for (int offset : offsets)
      replicas.push_back(replica + offset);
  llvm::sort(replicas);
  layout.replicas = std::move(replicas);
}

Layout planner::getBroadcastLayout(const Layout &layout,
                                   ArrayRef<int64_t> shape, int numTiles) {
  Layout operand = layout;
  operand.order = {};
  operand.zeroPadding = false;
  for (auto [dim, extent] : llvm::zip_equal(operand.dims, shape)) {
    if (extent != 1)
      continue;
    addReplicas(operand, dim.tiles);
    dim = Partition::deal(1, 1);
  }

  // One more copy, on a spare tile, lets the last one receive in a pair too.
  Layout even = operand;
  even.replicas = getStridedTiles(operand.replicas.size() + 1, 1);
  if (operand.replicas.size() == 1 || even.replicas.size() % 2 != 0 ||
      ArrayRef(even.replicas).drop_back() != ArrayRef(operand.replicas) ||
      llvm::errorToBool(even.verify(numTiles)))
    return operand;
  return even;
}

Layout planner::getThinLayout(Layout layout, int64_t pieces, int numTiles) {
  pieces = std::clamp<int64_t>(pieces, 1, numTiles / layout.getNumShards());
  layout.first = 0;
  layout.spread = true;
  layout.replicas = getStridedTiles(pieces, 1);
  int stride = pieces;
  for (Partition &dim : llvm::reverse(layout.dims)) {
    dim.tiles = getStridedTiles(dim.size(), stride);
    stride *= dim.size();
  }
  return layout;
}

int planner::getTileSpan(const Layout &layout) {
  int last = *llvm::max_element(layout.replicas);
  for (const Partition &dim : layout.dims)
    last += *llvm::max_element(dim.tiles);
  return last + 1;
}

Partition planner::scatter(const Partition &blocks, int64_t parts,
                           int tileStride) {
  Partition owners;
  owners.pad = blocks.pad;
  for (auto [extent, tile] : llvm::zip(blocks.extents, blocks.tiles)) {
    Partition shares = Partition::deal(extent, parts, blocks.pad, tileStride);
    llvm::append_range(owners.extents, shares.extents);
    for (int offset : shares.tiles)
      owners.tiles.push_back(tile + offset);
  }
  return owners;
}
