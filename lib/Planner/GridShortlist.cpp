//===- GridShortlist.cpp - Picks the grids that are worth pricing ---------===//
//
// A product has tens of thousands of grids. Closed formulas with ideal
// exchanges rank them all; only the shortlist gets layouts and real costs.
//
//===----------------------------------------------------------------------===//

#include "Shortlist.h"
#include "tile/Planner/Layouts.h"
#include "tile/Planner/ReduceScatter.h"
#include "tile/Planner/Router.h"
#include "tile/Planner/StepCalls.h"
#include "tile/Support/Error.h"
#include "tile/Target/Machine/Machine.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#include <map>
#include <set>

using namespace tile;
using namespace tile::planner;

static int64_t up(int64_t total, int64_t unit) {
  return (total + unit - 1) / unit;
}

/// The partitions that products abreast take, if none is wider than `most`.
static int64_t countAbreast(const Product &product, int64_t most) {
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

namespace {
/// The units in which a grid deals a product out, and its largest shards.
struct Blocks {
  Blocks(const Product &product, const Grid &grid, int numTiles) {
    // Rows go in pairs, except in the small products of a batch.
    int64_t tallUnit = grid.packed ? kPanelColumns : product.batch ? 1 : 2;
    rowUnit = grid.swapped ? kPanelColumns : tallUnit;
    columnUnit = grid.swapped ? tallUnit : kPanelColumns;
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
    int64_t grids = numTiles / (grid.rows * grid.columns * grid.inner);
    matrices = up(product.batch.value_or(1), std::max<int64_t>(grids, 1));
  }

  /// An owner's share of a block's rows or columns is cut at single elements,
  /// unless they form panels.
  static int64_t getScatterUnit(int64_t unit) { return unit == 2 ? 1 : unit; }
  int64_t getRowSlots() const { return up(rows, getScatterUnit(rowUnit)); }
  int64_t getColumnSlots() const {
    return up(columns, members * getScatterUnit(columnUnit));
  }

  int64_t rowUnit, columnUnit;
  int64_t matrices, rows, inner, columns;
  /// The products of which a tile has a block.
  int64_t members;
  /// The rows and columns as the kernel sees them.
  int64_t tall, wide;
};

} // namespace

static int64_t getMostColumnCount(const Product &product, const Grid &grid,
                                  int64_t unit) {
  if (grid.abreast)
    return countAbreast(product, unit);
  return up(grid.zipped ? *llvm::min_element(product.widths) : product.columns,
            unit);
}

llvm::Error planner::checkGrid(const Product &product, const Grid &grid,
                               int numTiles) {
  if (grid.rows * grid.columns * grid.inner > numTiles)
    return makeError("it needs {0} tiles, and there are {1}",
                     grid.rows * grid.columns * grid.inner, numTiles);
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
  Blocks blocks(product, grid, numTiles);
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

//===----------------------------------------------------------------------===//
// Ranking
//===----------------------------------------------------------------------===//

/// The cycles in which an operand's block reaches the `copies` tiles it is for.
static int64_t getArrivalCycles(int64_t bytes, int64_t copies, bool adjacent,
                                const std::optional<Arrival> &arrival) {
  if (arrival && (arrival->isReplicated || copies == 1))
    return 0;
  return bytes / (adjacent && copies % 2 == 0 ? 8 : 4);
}

int64_t planner::getProductBytes(int64_t left, int64_t weights,
                                 int64_t result) {
  return std::max(left + weights + result,
                  (weights + result) * getAvailableBytes() /
                      (kLoadableEnd - kInterleavedBegin));
}

static int64_t getGridBytes(const Product &product, const Grid &grid,
                            const Blocks &blocks) {
  int64_t depth = blocks.matrices * blocks.inner * getByteSize(product.type);
  int64_t block = blocks.matrices * blocks.rows * blocks.columns *
                  getByteSize(product.sumType);
  // A packed result is held in both orders.
  return getProductBytes(blocks.tall * depth + (grid.packed ? block : 0),
                         blocks.wide * depth, block);
}

/// Whether the weights get a place in interleaved memory. The result needs one.
static bool interleavesWeights(const Product &product, const Grid &grid,
                               const Blocks &blocks) {
  int64_t columnBytes = blocks.inner * getByteSize(product.type) +
                        blocks.tall * getByteSize(product.sumType);
  return isInterleaved(product, grid) &&
         blocks.matrices * blocks.wide * columnBytes <=
             kLoadableEnd - kInterleavedBegin;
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
  int64_t getGemmCycles(const Blocks &blocks, bool interleaved);
  int64_t getSumCycles(int64_t slices, int64_t elements);
  int64_t getPackCycles(int64_t elements);

  const Product &product;
  KernelLibrary &library;
  int numTiles;
  std::map<int64_t, CycleCurve> sums;
  CycleCurve pack{kPanelColumns * kPanelColumns};
};
} // namespace

int64_t Ranker::getGemmCycles(const Blocks &blocks, bool interleaved) {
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
  Blocks blocks(product, grid, numTiles);
  int64_t block = blocks.matrices * blocks.rows * blocks.columns;
  int64_t cycles =
      getGemmCycles(blocks, interleavesWeights(product, grid, blocks));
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
  return variants;
}

/// Visits the useful grids that have the variants of `grid`.
static void forEachGrid(const Product &product, Grid grid, int numTiles,
                        function_ref<void(const Grid &)> visit) {
  Blocks whole(product, grid, numTiles);
  SmallVector<int64_t> rows = getUsefulCounts(up(product.rows, whole.rowUnit),
                                              numTiles, grid.rowsFirst);
  SmallVector<int64_t> columns =
      getUsefulColumnCounts(product, grid, whole.columnUnit, numTiles);
  for (int64_t inner :
       getUsefulCounts(whole.inner / getGrain(product.type), numTiles, false)) {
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
    if (!variant.rowsFirst && !variant.packed)
      forEachGrid(product, variant, numTiles, [&](const Grid &grid) {
        found |=
            getGridBytes(product, grid, {product, grid, numTiles}) <= bytes;
      });
  return found;
}

static void forEachFactorPair(const Product &product, Grid grid, int numTiles,
                              function_ref<void(const Grid &)> visit) {
  Blocks blocks(product, grid, numTiles);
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

//===----------------------------------------------------------------------===//
// Candidates
//===----------------------------------------------------------------------===//

int64_t planner::addReduction(Candidate &candidate, const View *view,
                              int64_t budget, Router &router) {
  const Form *parts = candidate.intermediates.front(),
             *result = candidate.results.front();
  int64_t slices = parts->layout.dims.front().size();
  // A stage holds its share of the slices, the subtotal and the new sum.
  int64_t &stages = candidate.stages;
  auto getSumBytes = [&] {
    return slices == 1 ? 0 : (up(slices - 1, stages) + 2) * result->getBytes();
  };
  // Buffers this large pack badly, and an epilogue may bring an operand, so the
  // sum leaves some room.
  while (stages + 1 < slices && parts->getBytes() + getSumBytes() >
                                    budget * (stages == 1 ? 9 : 8) / 10)
    ++stages;
  for (int64_t stage = 0; stage < stages; ++stage)
    candidate.cost +=
        ReduceScatter(router.getLibrary(), *parts, result->layout, stage,
                      stages, /*isDisjoint=*/false, /*epilogue=*/nullptr, view)
            .estimate();
  return parts->getBytes() + getSumBytes();
}

/// How far apart the tiles of adjacent partitions of the columns are.
static int getColumnStride(const Grid &grid) {
  return grid.rowsFirst ? grid.rows * grid.inner : 1;
}

static Partition dealColumns(const Product &product, const Grid &grid,
                             int numTiles) {
  return Partition::deal(product.columns, grid.columns,
                         Blocks(product, grid, numTiles).columnUnit,
                         getColumnStride(grid));
}

/// Computes the columns in `dealt`, which are all or those of one member.
/// `rowOwners`, if given, replace those that the factor pair chooses.
static Candidate makeCandidate(const Product &product, const Grid &grid,
                               const Partition &dealt, int64_t budget,
                               Router &router,
                               const Layout *rowOwners = nullptr) {
  Blocks blocks(product, grid, router.getNumTiles());
  int innerStride = grid.rowsFirst ? grid.rows : grid.columns;
  int slowStride = innerStride * grid.inner;
  Partition inner{std::vector(grid.inner, blocks.inner),
                  getStridedTiles(grid.inner, innerStride)};
  inner.extents.back() = product.inner - (grid.inner - 1) * blocks.inner;
  SmallVector<Partition, 1> batch;
  if (product.batch)
    batch.push_back(Partition::deal(*product.batch,
                                    up(*product.batch, blocks.matrices), 1,
                                    grid.rows * grid.columns * grid.inner));
  ProductForms forms = ProductForms::get(
      batch,
      Partition::deal(product.rows, grid.rows, blocks.rowUnit,
                      grid.rowsFirst ? 1 : slowStride),
      inner, dealt, product.type, product.sumType, grid.swapped, grid.packed);
  forms.lhs.layout.replicas =
      getStridedTiles(grid.columns, getColumnStride(grid));

  // Each owner is one of the tiles that computed its block.
  Layout owners = forms.parts.layout;
  owners.dims.erase(owners.dims.begin());
  Partition &rows = owners.dims.end()[-2], &columns = owners.dims.back();
  rows = scatter(rows, grid.scatterRows, innerStride * grid.scatterColumns);
  columns = scatter(columns, grid.scatterColumns, innerStride);
  if (rowOwners) {
    owners = *rowOwners;
    forms.keepRowsWhole(router.getLibrary());
  }

  auto intern = [&](const Form &form) {
    return router.getForms().get(form.layout, form.type);
  };
  const Form *parts = intern(forms.parts);
  const Form *result = intern({owners, parts->type});
  Candidate candidate{
      {intern(forms.lhs), intern(forms.rhs)}, {result}, {parts}};
  // Only an open factor pair allows for owners of rows.
  Grid named = grid;
  if (rowOwners)
    named.scatterRows = named.scatterColumns = 0;
  candidate.name = named.str();
  candidate.takesEpilogue = grid.inner > 1;
  candidate.isInterleaved = interleavesWeights(product, grid, blocks);
  auto getGemmCost = [&](const ProductForms &variant) {
    return getCost(variant.getCalls(router.getLibrary(), 0,
                                    {.interleaved = candidate.isInterleaved,
                                     .fp8Scale = product.fp8Scale}));
  };
  candidate.cost = getGemmCost(forms);
  if (!(grid.swapped ? product.rhs : product.lhs)) {
    for (StorageOrder order : forms.getOtherOrders(router.getLibrary())) {
      ProductForms variant = forms;
      variant.getStreamed().layout.order = order;
      candidate.substitutes.push_back(
          {grid.swapped, intern(variant.getStreamed()),
           getGemmCost(variant).cycles - candidate.cost.cycles});
    }
  }

  int64_t sumBytes = addReduction(candidate, nullptr, budget, router);

  auto getBytesInFlight = [](const Form &operand,
                             const std::optional<Arrival> &arrival) {
    bool resident =
        arrival && arrival->isParameter && !operand.layout.hasCopies();
    return resident ? 0 : operand.getBytes();
  };
  int64_t left = getBytesInFlight(forms.lhs, product.lhs);
  int64_t weights = getBytesInFlight(forms.rhs, product.rhs);
  if (grid.swapped)
    std::swap(left, weights);
  int64_t scratch = grid.packed ? parts->getBytes() : 0;
  // While the operands arrive, the tiles also hold what they are made from.
  int64_t sources = forms.lhs.getBytes() / grid.columns;
  candidate.bytes = std::max(
      {left + weights + sources,
       getProductBytes(left + scratch, weights, parts->getBytes()), sumBytes});
  return candidate;
}

static Candidate makeJointCandidate(const Product &product, const Grid &grid,
                                    int64_t budget, Router &router) {
  Blocks blocks(product, grid, router.getNumTiles());
  int stride = getColumnStride(grid), first = 0;
  Candidate joint{.bytes = getGridBytes(product, grid, blocks),
                  .name = grid.str()};
  for (int64_t width : product.widths) {
    Partition dealt = Partition::deal(
        width, grid.zipped ? grid.columns : up(width, blocks.columns),
        blocks.columnUnit, stride);
    for (int &tile : dealt.tiles)
      tile += first;
    if (grid.abreast)
      first = dealt.tiles.back() + stride;
    joint.members.push_back(
        makeCandidate(product, grid, dealt, budget / blocks.members, router));
  }
  return joint;
}

/// Lets the best few grids add their partial sums up in rows, which saves the
/// readers a phase.
static void appendRowCandidates(const Product &product, ArrayRef<Ranked> ranked,
                                int64_t budget, Router &router,
                                std::vector<Candidate> &candidates) {
  constexpr size_t kMostGrids = 8;
  if (!product.feedsRows || product.batch ||
      product.columns % kPanelColumns != 0)
    return;
  SmallVector<Layout> layouts = getSquarerRowLayouts(
      {product.rows, product.columns}, router.getNumTiles());
  std::set<std::tuple<int64_t, int64_t, int64_t, bool>> seen;
  for (const Grid &grid : llvm::map_range(ranked, std::mem_fn(&Ranked::grid)))
    if (grid.inner > 1 && !grid.swapped && !grid.packed &&
        seen.size() < kMostGrids &&
        seen.emplace(grid.rows, grid.columns, grid.inner, grid.rowsFirst)
            .second)
      for (const Layout &owners : layouts)
        candidates.push_back(makeCandidate(
            product, grid, dealColumns(product, grid, router.getNumTiles()),
            budget, router, &owners));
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
  shorten(pairs, isJoint ? 10 : 20, isJoint ? 6 : 12, budget);
  return pairs;
}

std::vector<Candidate> planner::getProductCandidates(
    const Product &product, const std::optional<Grid> &pinned, Router &router) {
  int numTiles = router.getNumTiles();
  int64_t budget = getAvailableBytes() - product.parameterBytes;
  Ranker ranker(product, router);
  // Whether results should lie on the same tiles depends on their readers, so
  // zipped grids do not compete with the others here.
  std::map<bool, std::vector<Ranked>> lists;
  if (pinned)
    lists[pinned->zipped].push_back({*pinned});
  else
    for (const Grid &variant : getVariants(product))
      forEachGrid(product, variant, numTiles, [&](const Grid &grid) {
        lists[grid.zipped].push_back(ranker.rank(grid));
      });
  std::vector<Ranked> pairs;
  for (std::vector<Ranked> &grids : llvm::make_second_range(lists)) {
    shorten(grids, 48, 16, budget);
    llvm::append_range(pairs,
                       choosePairs(product, grids, budget, ranker, numTiles));
  }

  std::vector<Candidate> candidates;
  for (const Grid &grid : llvm::map_range(pairs, std::mem_fn(&Ranked::grid)))
    candidates.push_back(
        grid.isJoint()
            ? makeJointCandidate(product, grid, budget, router)
            : makeCandidate(product, grid, dealColumns(product, grid, numTiles),
                            budget, router));
  if (!pinned || pinned->scatterRows == 0)
    appendRowCandidates(product, pairs, budget, router, candidates);
  return candidates;
}
