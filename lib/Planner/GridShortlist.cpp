//===- GridShortlist.cpp - Picks the grids that are worth pricing ---------===//
//
// A product has tens of thousands of grids. Closed formulas with ideal
// exchanges rank them all; only the shortlist gets layouts and real costs.
//
//===----------------------------------------------------------------------===//

#include "GridBlocks.h"
#include "Shortlist.h"
#include "tile/Planner/DotProducts.h"
#include "tile/Planner/Layouts.h"
#include "tile/Planner/ReduceScatter.h"
#include "tile/Planner/Router.h"
#include "tile/Planner/StepCalls.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <map>
#include <set>

using namespace tile;
using namespace tile::planner;

/// The cycles in which an operand's block reaches the `copies` tiles it is for.
static int64_t getArrivalCycles(int64_t bytes, int64_t copies, bool adjacent,
                                const std::optional<Arrival> &arrival) {
  if (arrival && (arrival->isReplicated || copies == 1))
    return 0;
  return bytes / (adjacent && copies % 2 == 0 ? 8 : 4);
}

namespace {
/// The cycles of some calls at any size, from those at sizes that double. One
/// line would not do, since small and large calls get different kernels.
class CycleCurve {
public:
  explicit CycleCurve(int64_t least) : least(least) {}

  int64_t at(int64_t elements, function_ref<Calls(int64_t)> getCalls) {
    auto measure = [&](int64_t size) {
      auto [known, isNew] = cycles.try_emplace(size);
      if (isNew)
        known->second = getCost(getCalls(size)).cycles;
      return known->second;
    };
    // Larger shards fit no tile.
    constexpr uint64_t kMostSteps = 256;
    if (elements <= least)
      return measure(least);
    int64_t below = least * std::bit_floor(std::min<uint64_t>(elements / least,
                                                              kMostSteps));
    return measure(below) +
           (measure(2 * below) - measure(below)) * (elements - below) / below;
  }

private:
  int64_t least;
  std::map<int64_t, int64_t> cycles;
};

/// Estimates the grids of one product.
class Ranker {
public:
  Ranker(const Product &product, Router &router)
      : product(product), library(router.getLibrary()),
        numTiles(router.getNumTiles()) {}

  /// Without a factor pair, the reduction is taken to be spread perfectly.
  Ranked rank(const Grid &grid);

private:
  int64_t getGemmCycles(const GridBlocks &blocks, bool interleaved);
  int64_t getDotCycles(const GridBlocks &blocks);
  int64_t getSumCycles(int64_t slices, int64_t elements);
  int64_t getPackCycles(int64_t elements);

  const Product &product;
  KernelLibrary &library;
  int numTiles;
  std::map<int64_t, CycleCurve> sums;
  CycleCurve pack{kPanelColumns * kPanelColumns};
};
} // namespace

int64_t Ranker::getGemmCycles(const GridBlocks &blocks, bool interleaved) {
  Calls calls;
  library.appendCalls(Gemm{product.type,
                           blocks.tall,
                           blocks.inner,
                           blocks.wide,
                           {0},
                           {1},
                           {2},
                           interleaved,
                           product.fp8Scale,
                           product.sumType},
                      calls);
  return blocks.matrices * getCost(calls).cycles;
}

int64_t Ranker::getDotCycles(const GridBlocks &blocks) {
  auto whole = [](int64_t extent) { return Partition::deal(extent, 1); };
  ProductForms forms = ProductForms::getDotted(
      whole(blocks.matrices), whole(blocks.rows), whole(blocks.inner),
      whole(blocks.columns / blocks.members), product.type, product.sumType);
  return blocks.members * getCost(forms.getCalls(library, 0, {})).cycles;
}

int64_t Ranker::getSumCycles(int64_t slices, int64_t elements) {
  auto getCalls = [&](int64_t size) {
    Shard shard = getRowLayout({size}, 1).getShard(0);
    Sum sum{walkShard(product.sumType, 1, shard), slices - 1,
            walkShard(product.sumType, 2, shard)};
    return planner::getCalls(library, getSumSweep(library, shard, sum));
  };
  // One vector for each worker.
  constexpr int64_t kLeast = kNumWorkers * 8;
  return sums.try_emplace(slices, kLeast).first->second.at(elements, getCalls);
}

int64_t Ranker::getPackCycles(int64_t elements) {
  return pack.at(elements, [&](int64_t size) {
    Layout panels = getRowLayout({size / kPanelColumns, kPanelColumns}, 1);
    return getPackCalls(library,
                        withOrder(panels, StorageOrder::weight(kPanelColumns)),
                        0, product.sumType);
  });
}

Ranked Ranker::rank(const Grid &grid) {
  GridBlocks blocks(product, grid, numTiles);
  int64_t block = blocks.matrices * blocks.rows * blocks.columns;
  int64_t cycles =
      grid.dotted
          ? getDotCycles(blocks)
          : getGemmCycles(blocks, interleavesWeights(product, grid, blocks));
  if (grid.packed)
    cycles += getPackCycles(block);

  int64_t depth = blocks.matrices * blocks.inner * getByteSize(product.type);
  cycles += getArrivalCycles(blocks.rows * depth, grid.columns, !grid.rowsFirst,
                             product.lhs) +
            getArrivalCycles(blocks.columns * depth, grid.rows, grid.rowsFirst,
                             product.rhs);

  int64_t owned = block / grid.inner;
  if (grid.scatterRows != 0)
    owned = block / (blocks.getRowSlots() * blocks.getColumnSlots()) *
            up(blocks.getRowSlots(), grid.scatterRows) *
            up(blocks.getColumnSlots(), grid.scatterColumns);
  if (grid.inner > 1)
    cycles += getPhaseCycles() +
              (grid.inner - 1) * owned * getByteSize(product.sumType) / 4 +
              blocks.members * getSumCycles(grid.inner, owned / blocks.members);
  // Whatever comes next handles the result at about a cycle an element.
  return {grid, cycles + owned, getGridBytes(product, grid, blocks)};
}

SmallVector<int64_t> planner::getUsefulCounts(int64_t units, int numTiles,
                                              bool addEven) {
  SmallVector<int64_t> counts;
  for (int64_t count = 1; count <= std::min<int64_t>(units, numTiles); ++count)
    if (count == 1 || up(units, count) < up(units, count - 1) ||
        (addEven && count % 2 == 0 && counts.back() == count - 1))
      counts.push_back(count);
  return counts;
}

static SmallVector<int64_t> getUsefulColumnCounts(const Product &product,
                                                  const Grid &grid,
                                                  int64_t unit, int numTiles) {
  int64_t most = getMostColumnCount(product, grid, unit);
  if (!grid.abreast)
    return getUsefulCounts(most, numTiles, !grid.rowsFirst);
  // Tiles that are left over only listen, so that their partners get pairs.
  std::set<int64_t> counts;
  int64_t units = up(*llvm::max_element(product.widths), unit);
  for (int64_t own : getUsefulCounts(units, numTiles, /*addEven=*/false)) {
    int64_t count = countAbreast(product, unit * up(units, own));
    counts.insert(
        {count, grid.rowsFirst ? count : std::min(count + count % 2, most)});
  }
  return llvm::to_vector(counts);
}

/// The variants of a grid that can compute `product`.
static SmallVector<Grid> getVariants(const Product &product) {
  SmallVector<Grid> variants;
  bool isJoint = !product.widths.empty();
  for (int bits : llvm::seq(isJoint || product.type == ScalarType::F16 ? 8 : 4))
    variants.push_back({.rowsFirst = (bits & 1) != 0,
                        .swapped = (bits & 2) != 0,
                        .packed = (bits & 4) != 0 && !isJoint,
                        .abreast = (bits & 4) == 0 && isJoint,
                        .zipped = (bits & 4) != 0 && isJoint});
  if (suitsDotProducts(product)) {
    variants.push_back({.abreast = isJoint, .dotted = true});
    if (isJoint)
      variants.push_back({.zipped = true, .dotted = true});
  }
  return variants;
}

/// Visits the useful grids that have the variants of `grid`.
static void forEachGrid(const Product &product, Grid grid, int numTiles,
                        function_ref<void(const Grid &)> visit) {
  GridBlocks whole(product, grid, numTiles);
  SmallVector<int64_t> rows = getUsefulCounts(up(product.rows, whole.rowUnit),
                                              numTiles, grid.rowsFirst);
  if (grid.dotted)
    rows = {1};
  // A shorter dot product would be all overhead.
  constexpr int64_t kShortestDot = 128;
  int64_t mostInner = grid.dotted
                          ? std::max<int64_t>(product.inner / kShortestDot, 1)
                          : numTiles;
  SmallVector<int64_t> columns =
      getUsefulColumnCounts(product, grid, whole.columnUnit, numTiles);
  for (int64_t inner : getUsefulCounts(whole.inner / getGrain(product.type),
                                       mostInner, false)) {
    for (int64_t row : rows) {
      for (int64_t column : columns) {
        if (row * column * inner > numTiles)
          break;
        std::tie(grid.rows, grid.columns, grid.inner) = {row, column, inner};
        if (!grid.rowsFirst || row % 2 == 0)
          visit(grid);
      }
    }
  }
}

bool planner::hasGridWithin(const Product &product, int64_t bytes,
                            int numTiles) {
  bool found = false;
  for (const Grid &variant : getVariants(product))
    if (!variant.rowsFirst && !variant.packed && !variant.dotted)
      forEachGrid(product, variant, numTiles, [&](const Grid &grid) {
        found |=
            getGridBytes(product, grid, {product, grid, numTiles}) <= bytes;
      });
  return found;
}

static void forEachFactorPair(const Product &product, Grid grid, int numTiles,
                              function_ref<void(const Grid &)> visit) {
  GridBlocks blocks(product, grid, numTiles);
  for (int64_t rows :
       getUsefulCounts(blocks.getRowSlots(), grid.inner, false)) {
    for (int64_t columns :
         getUsefulCounts(blocks.getColumnSlots(), grid.inner / rows, false)) {
      std::tie(grid.scatterRows, grid.scatterColumns) = {rows, columns};
      visit(grid);
    }
  }
}

void planner::shorten(std::vector<Ranked> &ranked, size_t best, size_t varied,
                      int64_t budget) {
  // No neighbour can make up for a product that is this much slower.
  constexpr double kSlowest = 1.6;
  // Factor pairs of one grid would otherwise crowd out other grids.
  constexpr int kPairsPerGrid = 2;

  llvm::stable_sort(ranked, [&](const Ranked &first, const Ranked &second) {
    return std::tuple(std::max(first.bytes, budget), first.cycles,
                      first.bytes) < std::tuple(std::max(second.bytes, budget),
                                                second.cycles, second.bytes);
  });
  std::vector<Ranked> kept;
  std::set<std::tuple<int, bool, bool, bool, bool, bool>> kinds;
  std::set<std::pair<bool, bool>> directions;
  int64_t leastBytes = INT64_MAX;
  for (const Ranked &entry : ranked) {
    const Grid &grid = entry.grid;
    auto isSameGrid = [&](const Ranked &other) {
      Grid open = grid, otherOpen = other.grid;
      open.scatterRows = otherOpen.scatterRows = 0;
      open.scatterColumns = otherOpen.scatterColumns = 0;
      return open == otherOpen;
    };
    bool plain = !grid.swapped && !grid.packed;
    std::tuple kind(plain ? std::bit_width(uint64_t(grid.inner)) : 0,
                    plain && grid.scatterRows > 1,
                    plain && grid.scatterColumns > 1, plain && grid.rowsFirst,
                    grid.swapped, grid.packed);
    bool good =
        kept.size() < best && llvm::count_if(kept, isSameGrid) < kPairsPerGrid;
    bool different = kept.size() < best + varied && !kinds.contains(kind) &&
                     entry.cycles < kSlowest * ranked.front().cycles;
    bool smaller = leastBytes > budget / 3 && entry.bytes < 0.8 * leastBytes;
    bool newDirection =
        directions.emplace(grid.scatterRows > 1, grid.scatterColumns > 1)
            .second;
    if (!good && !different && !smaller && !newDirection)
      continue;
    kinds.insert(kind);
    leastBytes = std::min(leastBytes, entry.bytes);
    kept.push_back(entry);
  }
  ranked = std::move(kept);
}

/// The best of `grids`, each with a factor pair.
static std::vector<Ranked> choosePairs(const Product &product,
                                       ArrayRef<Ranked> grids, int64_t budget,
                                       Ranker &ranker, int numTiles) {
  std::vector<Ranked> pairs;
  for (const Ranked &entry : grids) {
    if (entry.grid.scatterRows != 0)
      pairs.push_back(entry);
    else
      forEachFactorPair(product, entry.grid, numTiles, [&](const Grid &grid) {
        pairs.push_back(ranker.rank(grid));
      });
  }
  // Joint products have two such lists.
  bool isJoint = !product.widths.empty();
  if (grids.front().grid.dotted)
    shorten(pairs, 8, 3, budget);
  else
    shorten(pairs, isJoint ? 10 : 20, isJoint ? 6 : 12, budget);
  return pairs;
}

std::vector<Ranked> planner::shortlistGrids(const Product &product,
                                            const std::optional<Grid> &pinned,
                                            int64_t budget, Router &router) {
  int numTiles = router.getNumTiles();
  Ranker ranker(product, router);
  // Whether results should lie on the same tiles depends on their readers, so
  // zipped grids do not compete with the others here. Nor do dotted ones, which
  // leave their results in many small pieces.
  std::map<std::pair<bool, bool>, std::vector<Ranked>> lists;
  if (pinned)
    lists[{}].push_back({*pinned});
  else
    for (const Grid &variant : getVariants(product))
      forEachGrid(product, variant, numTiles, [&](const Grid &grid) {
        lists[{grid.dotted, grid.zipped}].push_back(ranker.rank(grid));
      });
  std::vector<Ranked> pairs;
  for (std::vector<Ranked> &grids : llvm::make_second_range(lists)) {
    shorten(grids, 48, 16, budget);
    llvm::append_range(pairs,
                       choosePairs(product, grids, budget, ranker, numTiles));
  }
  return pairs;
}
