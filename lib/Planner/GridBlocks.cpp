//===- GridBlocks.cpp - What a grid gives each tile -----------------------===//

#include "GridBlocks.h"

#include "Shortlist.h"
#include "tile/Planner/Layouts.h"
#include "tile/Planner/StepCalls.h"
#include "tile/Support/Error.h"
#include "tile/Target/Machine/Machine.h"

using namespace tile;
using namespace tile::planner;

int64_t planner::countAbreast(const Product &product, int64_t most) {
  int64_t count = 0;
  for (int64_t width : product.widths)
    count += up(width, most);
  return count;
}

/// The most columns that a tile gets, of all products together.
static int64_t getWidestBlock(const Product &product, const Grid &grid,
                              int64_t unit) {
  auto deal = [&](int64_t width) {
    return unit * up(up(width, unit), grid.columns);
  };
  if (grid.zipped)
    return llvm::sum_of(llvm::map_range(product.widths, deal));
  int64_t widest = deal(product.columns);
  while (grid.abreast && widest < product.columns &&
         countAbreast(product, widest) > grid.columns)
    widest += unit;
  return widest;
}

GridBlocks::GridBlocks(const Product &product, const Grid &grid, int numTiles) {
  // Rows go in pairs, except in the small products of a batch.
  int64_t tallUnit = grid.packed ? kPanelColumns : product.batch ? 1 : 2;
  rowUnit = grid.swapped ? kPanelColumns : tallUnit;
  columnUnit = grid.swapped ? tallUnit : kPanelColumns;
  columnScatterUnit = getScatterUnit(columnUnit);
  // The exchange moves whole words of the sums.
  if (grid.dotted)
    columnUnit = columnScatterUnit = up(4, getByteSize(product.sumType));
  rows = rowUnit * up(up(product.rows, rowUnit), grid.rows);
  columns = getWidestBlock(product, grid, columnUnit);
  members = grid.zipped ? product.widths.size() : 1;
  if (!grid.packed)
    grid.swapped ? columns = std::min(columns, product.columns)
                 : rows = std::min(rows, product.rows);
  tall = grid.swapped ? columns : rows;
  wide = grid.swapped ? rows : columns;
  int grain = getGrain(product.type);
  inner = grain * up(up(product.inner, grain), grid.inner);
  int64_t grids = numTiles / grid.getNumTiles();
  matrices = up(product.batch.value_or(1), std::max<int64_t>(grids, 1));
  tiles = grid.getNumTiles() * up(product.batch.value_or(1), matrices);
}

int64_t planner::getMostColumnCount(const Product &product, const Grid &grid,
                                    int64_t unit) {
  if (grid.abreast)
    return countAbreast(product, unit);
  return up(grid.zipped ? *llvm::min_element(product.widths) : product.columns,
            unit);
}

llvm::Error planner::checkGrid(const Product &product, const Grid &grid,
                               int numTiles) {
  if (grid.getNumTiles() > numTiles)
    return makeError("it needs {0} tiles, and there are {1}",
                     grid.getNumTiles(), numTiles);
  if (grid.dotted && (grid.rows > 1 || grid.rowsFirst || grid.swapped ||
                      grid.packed || product.type == ScalarType::F8))
    return makeError("a grid of dot products has one partition of rows, F16 or "
                     "F32 operands, and no variant but a shared one");
  if (grid.streamed)
    return makeError("only the products of attention can be streamed");
  if (grid.packed && product.type != ScalarType::F16)
    return makeError("only an F16 product can pack its result");
  if (product.widths.empty() && grid.isJoint())
    return makeError("only products of one operand with several parameters can "
                     "share a grid");
  if (!product.widths.empty() && (grid.abreast == grid.zipped || grid.packed))
    return makeError("a shared grid is either abreast or zipped, and not "
                     "packed");
  if (grid.abreast && grid.columns < std::ssize(product.widths))
    return makeError("{0} products abreast need as many partitions of columns",
                     product.widths.size());
  GridBlocks blocks(product, grid, numTiles);
  if (int64_t end = grid.first.value_or(0) + blocks.tiles; end > numTiles)
    return makeError("it needs {0} tiles, and there are {1}", end, numTiles);
  if (int64_t most = up(product.rows, blocks.rowUnit); grid.rows > most)
    return makeError("{0} rows make at most {1} partitions", product.rows,
                     most);
  if (int64_t most = getMostColumnCount(product, grid, blocks.columnUnit);
      grid.columns > most)
    return makeError("{0} columns make at most {1} partitions",
                     grid.zipped ? *llvm::min_element(product.widths)
                                 : product.columns,
                     most);
  if ((grid.inner - 1) * blocks.inner >= product.inner)
    return makeError(
        "an inner dimension of {0} in {1} blocks of {2} leaves one "
        "empty",
        product.inner, grid.inner, blocks.inner);
  if (grid.scatterRows * grid.scatterColumns > grid.inner)
    return makeError("the factor pair needs {0} owners, but {1} tiles share a "
                     "block",
                     grid.scatterRows * grid.scatterColumns, grid.inner);
  if (grid.scatterRows > blocks.getRowSlots() ||
      grid.scatterColumns > blocks.getColumnSlots())
    return makeError("a block of the result splits at most {0}x{1}",
                     blocks.getRowSlots(), blocks.getColumnSlots());
  return llvm::Error::success();
}

int64_t planner::getProductBytes(int64_t left, int64_t weights,
                                 int64_t result) {
  return std::max(left + weights + result,
                  (weights + result) * getAvailableBytes() /
                      (kLoadableEnd - kInterleavedBegin));
}

int64_t planner::getGridBytes(const Product &product, const Grid &grid,
                              const GridBlocks &blocks) {
  int64_t depth = blocks.matrices * blocks.inner * getByteSize(product.type);
  int64_t block = blocks.matrices * blocks.rows * blocks.columns *
                  getByteSize(product.sumType);
  if (grid.dotted)
    return (blocks.rows + blocks.columns) * depth + block;
  // A packed result is held in both orders.
  return getProductBytes(blocks.tall * depth + (grid.packed ? block : 0),
                         blocks.wide * depth, block);
}

bool planner::interleavesWeights(const Product &product, const Grid &grid,
                                 const GridBlocks &blocks) {
  int64_t columnBytes = blocks.inner * getByteSize(product.type) +
                        blocks.tall * getByteSize(product.sumType);
  return isInterleaved(product, grid) &&
         blocks.matrices * blocks.wide * columnBytes <=
             kLoadableEnd - kInterleavedBegin;
}
