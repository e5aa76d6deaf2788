//===- AttentionShortlist.cpp - The streaming grids worth pricing ---------===//

#include "tile/Planner/Attention.h"
#include "tile/Planner/Movement.h"
#include "tile/Planner/Router.h"
#include "tile/Support/Error.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/Support/MathExtras.h"

using namespace tile;
using namespace tile::planner;
using llvm::alignTo;
using llvm::divideCeilSigned;

namespace {
/// The work of the busiest tile in one round, padding included.
struct Block {
  Block(const Attention &attention, const Grid &grid, int numTiles);

  int64_t matrices, queries, keys, weights, depth, columns;
  /// Of all matrices.
  int64_t queryBytes, keyBytes, valueBytes, maskBytes = 0, partBytes;
};

struct Ranked {
  Grid grid;
  int64_t cycles;
};
} // namespace

Block::Block(const Attention &attention, const Grid &grid, int numTiles) {
  int64_t grain = getGrain(attention.weightType),
          unit = getKeyUnit(attention, grid);
  matrices =
      divideCeilSigned(attention.batch, numTiles / (grid.rows * grid.columns));
  queries = alignTo(divideCeilSigned(attention.queries, grid.rows),
                    grid.swapped ? kPanelColumns : 1);
  keys = alignTo(divideCeilSigned(attention.keys, grid.columns * grid.inner),
                 unit);
  weights = alignTo(keys, grain);
  depth = alignTo(attention.depth, getGrain(ScalarType::F16));
  columns = alignTo(attention.columns, grid.swapped ? 1 : kPanelColumns);

  int64_t rowBytes = matrices * depth * getByteSize(ScalarType::F16);
  queryBytes = queries * rowBytes;
  keyBytes = keys * rowBytes;
  valueBytes = matrices * weights * columns * getByteSize(attention.weightType);
  partBytes = matrices * queries * columns * getByteSize(attention.sumType);
  for (const auto &[shape, type] : attention.masks)
    maskBytes += std::min(shape[0], matrices) * std::min(shape[1], queries) *
                 std::min(shape[2], keys) * getByteSize(type);
}

int64_t planner::getStreamingBytes(const Attention &attention, const Grid &grid,
                                   int numTiles) {
  Block block(attention, grid, numTiles);
  int64_t stock = (block.keyBytes + block.valueBytes) * grid.inner / grid.rows;
  for (const auto &[shape, type] : attention.masks)
    stock += getNumElements(shape) * getByteSize(type) / numTiles;
  int64_t scratch =
      block.queries * block.weights *
      (getByteSize(attention.scoreType) + getByteSize(attention.weightType) +
       (attention.rescoredType || grid.swapped
            ? getByteSize(attention.rescoredType.value_or(attention.scoreType))
            : 0));
  int64_t operands = block.queryBytes + block.keyBytes + block.valueBytes;
  // All but the kernel's left operands need interleaved memory.
  int64_t interleaved =
      scratch + block.partBytes +
      (grid.swapped ? block.queryBytes : block.keyBytes + block.valueBytes);
  return std::max(stock + operands + block.maskBytes + scratch +
                      (grid.inner > 1 ? 3 : 2) * block.partBytes,
                  interleaved * getAvailableBytes() /
                      (kLoadableEnd - kInterleavedBegin));
}

/// The most ranges, over all rounds, among which the keys can be dealt.
static int64_t getMostRanges(const Attention &attention, const Grid &grid) {
  return divideCeilSigned(attention.keys, getKeyUnit(attention, grid));
}

static int64_t getMostBlocks(const Attention &attention, const Grid &grid) {
  return divideCeilSigned(attention.queries, grid.swapped ? kPanelColumns : 1);
}

llvm::Error planner::checkGrid(const Attention &attention, const Grid &grid,
                               int numTiles) {
  if (!grid.streamed)
    return makeError("this attention is streamed");
  if (grid.dotted)
    return makeError("only an F16 attention of few queries, whose scores can "
                     "stay in F32, mixes its values with +dot");
  if (grid.isJoint())
    return makeError("attention shares no grid with other products");
  if (grid.packed || grid.scatterRows != 0)
    return makeError(
        "streamed attention has no factor pair, and is not packed");
  if (grid.rows * grid.columns > numTiles)
    return makeError("it needs {0} tiles, and there are {1}",
                     grid.rows * grid.columns, numTiles);
  if (int64_t most = getMostBlocks(attention, grid);
      grid.rows > most + (grid.rowsFirst ? most % 2 : 0))
    return makeError("{0} queries make at most {1} blocks", attention.queries,
                     most);
  if (int64_t most = getMostRanges(attention, grid);
      grid.columns * grid.inner > most)
    return makeError("{0} keys make at most {1} ranges in all rounds",
                     attention.keys, most);
  return llvm::Error::success();
}

/// Real GEMMs, an ideal exchange, and typical rates for the rest.
static int64_t estimateCycles(const Attention &attention, const Grid &grid,
                              Router &router) {
  // Swapped scores are transposed on their way to being weights.
  constexpr double kCyclesPerScore = 2, kCyclesPerSwappedScore = 2.5,
                   kCyclesPerPart = 0.8;
  constexpr int64_t kCyclesPerQuery = 40, kCyclesOfCalls = 600;

  Block block(attention, grid, router.getNumTiles());
  Calls products;
  auto multiply = [&](ScalarType type, int64_t inner, int64_t columns,
                      ScalarType sumType) {
    router.getLibrary().appendCalls(
        Gemm{.type = type,
             .rows = grid.swapped ? columns : block.queries,
             .inner = inner,
             .columns = grid.swapped ? block.queries : columns,
             .interleaved = true,
             .sumType = sumType},
        products);
  };
  multiply(ScalarType::F16, block.depth, block.keys, attention.scoreType);
  multiply(attention.weightType, block.weights, block.columns,
           attention.sumType);
  int64_t softmax =
      kCyclesOfCalls +
      block.queries * (kCyclesPerQuery +
                       block.weights * (grid.swapped ? kCyclesPerSwappedScore
                                                     : kCyclesPerScore));
  bool isFinal = grid.columns * grid.inner == 1 && !grid.swapped;
  int64_t mixing =
      isFinal ? 0
              : block.matrices * block.queries * block.columns * kCyclesPerPart;

  auto receive = [](int64_t bytes, int64_t sharers, bool areAdjacent) {
    return sharers == 1 ? 0 : bytes / (areAdjacent && sharers % 2 == 0 ? 8 : 4);
  };
  int64_t round =
      block.matrices * (getCost(products).cycles + softmax) + mixing +
      getPhaseCycles() + block.maskBytes / 4 +
      receive(block.keyBytes + block.valueBytes, grid.rows, grid.rowsFirst);
  int64_t merge =
      grid.columns == 1 ? 0 : getPhaseCycles() + block.partBytes / 4;
  return receive(block.queryBytes, grid.columns, !grid.rowsFirst) +
         grid.inner * round + merge;
}

/// Gives `grid` the fewest rounds that fit in `budget`, or else the most.
static void fitRounds(const Attention &attention, Grid &grid, int64_t budget,
                      int numTiles) {
  // Each round is written out, in code and in rows.
  constexpr int64_t kMostRounds = 128;
  if (getStreamingBytes(attention, grid, numTiles) <= budget)
    return;
  // Beyond the second, rounds cost little, so they leave room for other
  // tensors.
  budget = budget * 2 / 3;
  for (Grid next = grid; getStreamingBytes(attention, grid, numTiles) > budget;
       grid = next) {
    next.inner += 1 + next.inner / 16;
    if (next.inner > kMostRounds ||
        next.columns * next.inner > getMostRanges(attention, next))
      return;
  }
}

static std::vector<Ranked> rankGrids(const Attention &attention, int64_t budget,
                                     Router &router) {
  int numTiles = router.getNumTiles();
  std::vector<Ranked> ranked;
  for (int bits = 0; bits < 4; ++bits) {
    Grid kind{.rowsFirst = (bits & 1) != 0,
              .swapped = (bits & 2) != 0,
              .streamed = true};
    SmallVector<int64_t> ranges = getUsefulCounts(
        getMostRanges(attention, kind), numTiles, !kind.rowsFirst);
    int64_t most = getMostBlocks(attention, kind);
    SmallVector<int64_t> counts =
        getUsefulCounts(most, numTiles, kind.rowsFirst);
    if (kind.rowsFirst && most > 1 && most % 2 != 0)
      counts.push_back(most + 1);
    for (int64_t blocks : counts) {
      for (int64_t columns : ranges) {
        if (blocks * columns > numTiles)
          break;
        // With one block or one range, both orders of the tiles are the same.
        if (columns == 1 ? !kind.rowsFirst : blocks == 1 && kind.rowsFirst)
          continue;
        Grid grid = kind;
        std::tie(grid.rows, grid.columns) = {blocks, columns};
        fitRounds(attention, grid, budget, numTiles);
        ranked.push_back({grid, estimateCycles(attention, grid, router)});
      }
    }
  }
  auto getKey = [&](const Ranked &entry) {
    return std::pair(
        std::max(budget, getStreamingBytes(attention, entry.grid, numTiles)),
        entry.cycles);
  };
  llvm::stable_sort(ranked, [&](const Ranked &first, const Ranked &second) {
    return getKey(first) < getKey(second);
  });
  return ranked;
}

std::vector<Grid> planner::getStreamingGrids(const Attention &attention,
                                             int64_t budget, Router &router) {
  constexpr size_t kOfEachOrientation = 3;
  constexpr double kSlowest = 1.25;

  std::vector<Grid> grids;
  std::vector<Ranked> ranked = rankGrids(attention, budget, router);
  size_t kept[2] = {};
  for (auto [grid, cycles] : ranked) {
    // The estimate knows nothing of skipping, which goes by panels and rounds.
    bool maySkip = attention.isCausal && grid.swapped;
    if ((cycles > kSlowest * ranked.front().cycles && !maySkip) ||
        kept[grid.swapped]++ >= kOfEachOrientation)
      continue;
    grids.push_back(grid);
    int64_t strips =
        std::min(kMostStrips,
                 divideCeilSigned(getMostBlocks(attention, grid), grid.rows));
    if (!maySkip || grid.inner % strips == 0)
      continue;
    grid.inner = alignTo(grid.inner, strips);
    if (grid.columns * grid.inner <= getMostRanges(attention, grid))
      grids.push_back(grid);
  }
  for (int64_t less : {budget * 2 / 3, budget / 2})
    if (getStreamingBytes(attention, grids.front(), router.getNumTiles()) >
        less)
      if (Grid small = rankGrids(attention, less, router).front().grid;
          !llvm::is_contained(grids, small))
        grids.push_back(small);
  return grids;
}
