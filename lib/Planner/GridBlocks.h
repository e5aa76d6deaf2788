//===- GridBlocks.h - What a grid gives each tile ---------------*- C++ -*-===//

#ifndef TILE_LIB_PLANNER_GRIDBLOCKS_H
#define TILE_LIB_PLANNER_GRIDBLOCKS_H

#include "tile/Planner/Grid.h"

namespace tile::planner {

inline int64_t up(int64_t total, int64_t unit) {
  return (total + unit - 1) / unit;
}

/// The units in which a grid deals a product out, and its largest shards.
struct GridBlocks {
  GridBlocks(const Product &product, const Grid &grid, int numTiles);

  /// An owner's share of a block's rows or columns is cut at single elements,
  /// unless they form panels.
  static int64_t getScatterUnit(int64_t unit) { return unit == 2 ? 1 : unit; }
  int64_t getRowSlots() const { return up(rows, getScatterUnit(rowUnit)); }
  int64_t getColumnSlots() const {
    return up(columns, members * columnScatterUnit);
  }

  int64_t rowUnit, columnUnit, columnScatterUnit;
  /// Of all the grids of a batch.
  int64_t tiles;
  int64_t matrices, rows, inner, columns;
  /// The products of which a tile has a block.
  int64_t members;
  /// The rows and columns as the kernel sees them.
  int64_t tall, wide;
};

/// The partitions that products abreast take, if none is wider than `most`.
int64_t countAbreast(const Product &product, int64_t most);

int64_t getMostColumnCount(const Product &product, const Grid &grid,
                           int64_t unit);

int64_t getGridBytes(const Product &product, const Grid &grid,
                     const GridBlocks &blocks);

/// Whether the weights get a place in interleaved memory. The result needs one.
bool interleavesWeights(const Product &product, const Grid &grid,
                        const GridBlocks &blocks);

} // namespace tile::planner

#endif // TILE_LIB_PLANNER_GRIDBLOCKS_H
