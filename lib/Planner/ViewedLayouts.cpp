//===- ViewedLayouts.cpp - The same bytes under another shape -------------===//

#include "tile/Planner/ViewedLayouts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace tile;
using namespace tile::planner;

static int64_t getExtent(const Partition &dim) {
  return llvm::sum_of(dim.extents);
}

/// Two adjacent dimensions as one.
static std::optional<Partition> merge(const Partition &outer,
                                      const Partition &inner) {
  Partition both{.pad = inner.pad};
  if (outer.size() == getExtent(outer) && outer.pad == 1) {
    for (int first : outer.tiles) {
      llvm::append_range(both.extents, inner.extents);
      for (int tile : inner.tiles)
        both.tiles.push_back(first + tile);
    }
    return both;
  }
  int64_t width = getExtent(inner);
  if (inner.size() > 1 || width % inner.pad != 0)
    return std::nullopt;
  both.pad = width == 1 ? outer.pad : inner.pad;
  for (auto [extent, tile] : llvm::zip_equal(outer.extents, outer.tiles)) {
    both.extents.push_back(extent * width);
    both.tiles.push_back(tile + inner.tiles.front());
  }
  return both;
}

/// Takes an inner dimension of `width` off `dim`, and returns it.
static std::optional<Partition> split(Partition &dim, int64_t width) {
  if (llvm::all_of(dim.extents,
                   [&](int64_t extent) { return extent % width == 0; })) {
    Partition inner = Partition::deal(width, 1);
    if (width > 1)
      std::swap(inner.pad, dim.pad);
    for (int64_t &extent : dim.extents)
      extent /= width;
    return inner;
  }
  Partition outer, inner{.pad = dim.pad};
  for (int64_t covered = 0; covered < width; covered += inner.extents.back()) {
    inner.tiles.push_back(dim.tiles[inner.size()] - dim.tiles.front());
    inner.extents.push_back(dim.extents[inner.size()]);
  }
  for (int64_t shard = 0; shard < dim.size(); shard += inner.size()) {
    outer.extents.push_back(1);
    outer.tiles.push_back(dim.tiles[shard]);
  }
  if (getExtent(inner) != width || merge(outer, inner) != dim)
    return std::nullopt;
  dim = outer;
  return inner;
}

std::optional<Layout> planner::reshapeLayout(const Layout &layout,
                                             ArrayRef<int64_t> shape) {
  Layout reshaped = layout;
  reshaped.dims.assign(shape.size(), Partition::deal(1, 1));
  SmallVector<Partition, 3> left = layout.dims;
  for (size_t dim = shape.size(); dim-- > 0 && !left.empty();) {
    std::optional<Partition> taken = left.pop_back_val();
    while (taken && getExtent(*taken) % shape[dim] != 0)
      taken = merge(left.pop_back_val(), *taken);
    if (taken && getExtent(*taken) != shape[dim])
      taken = split(left.emplace_back(*taken), shape[dim]);
    if (!taken)
      return std::nullopt;
    reshaped.dims[dim] = *taken;
  }
  for (const Partition &unit : left)
    reshaped.first += unit.tiles.front();
  return reshaped;
}

static bool onlyReshapes(const View &view) {
  int64_t size = getNumElements(view.getSourceShape());
  std::optional<Strides> positions = view.getStrides();
  return positions &&
         positions->coalesce() == Strides::rowMajor(size).coalesce();
}

std::optional<Layout> planner::pullBack(const Layout &layout,
                                        const View &view) {
  if (onlyReshapes(view))
    return reshapeLayout(layout, view.getSourceShape());
  size_t rank = layout.getRank();
  if (rank < 2)
    return std::nullopt;
  auto order = llvm::to_vector(llvm::seq<int64_t>(rank));
  std::swap(order[rank - 2], order[rank - 1]);
  if (!onlyReshapes(View(view).transpose(order).simplify()))
    return std::nullopt;
  Layout swapped = layout;
  std::swap(swapped.dims[rank - 2], swapped.dims[rank - 1]);
  swapped.order.transposed = !swapped.order.transposed;
  return reshapeLayout(swapped, view.getSourceShape());
}
