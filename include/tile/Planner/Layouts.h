//===- Layouts.h - Families of layouts worth trying -------------*- C++ -*-===//

#ifndef TILE_PLANNER_LAYOUTS_H
#define TILE_PLANNER_LAYOUTS_H

#include "tile/Target/Layout/Layout.h"

namespace tile::planner {

/// A row-major layout that cuts the last dimension into at most `parts` runs of
/// `unit`s, and the others as evenly as the remaining tiles allow. Tiles that
/// hold the same columns are adjacent, so that a row vector reaches them in
/// pairs.
Layout getRowLayout(ArrayRef<int64_t> shape, int numTiles, int64_t parts = 1,
                    int64_t unit = 1);

/// Row layouts from whole rows to the finest useful split, on all tiles and,
/// for a small tensor, on fewer.
SmallVector<Layout> getRowLayouts(ArrayRef<int64_t> shape, int numTiles);

/// Those of them that spread the tensor evenly in a few short rows, all equally
/// long. Such shards need less of a row vector than one long row, and meet a
/// GEMM's blocks in longer runs.
SmallVector<Layout> getSquarerRowLayouts(ArrayRef<int64_t> shape, int numTiles);

/// A matrix in strips of one panel's width, each cut into blocks of rows. A
/// gather can read a table where it lies so, and a GEMM finds whole panels of
/// it.
std::optional<Layout> getStripLayout(ArrayRef<int64_t> shape, int numTiles);

/// Gives `layout` a storage order, and pads it as the order needs.
Layout withOrder(Layout layout, StorageOrder order, bool zeroPadding = false);

/// Copies each shard onto the tiles that `offsets` further away as well.
void addReplicas(Layout &layout, ArrayRef<int> offsets);

/// The row-major layout of an operand of the given shape that puts beside each
/// shard of `layout` the elements that it needs. Extents of 1 broadcast.
Layout getBroadcastLayout(const Layout &layout, ArrayRef<int64_t> shape,
                          int numTiles);

/// The same shards, each dealt out in at most `pieces` among adjacent tiles.
Layout getThinLayout(Layout layout, int64_t pieces, int numTiles);

/// Cuts each shard into `parts` for owners that are `tileStride` apart.
Partition scatter(const Partition &blocks, int64_t parts, int tileStride);

/// The number of tiles from `layout.first` to its last one.
int getTileSpan(const Layout &layout);

} // namespace tile::planner

#endif // TILE_PLANNER_LAYOUTS_H
