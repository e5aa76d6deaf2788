//===- GridCandidates.cpp - Layouts and costs of shortlisted grids --------===//

#include "GridBlocks.h"
#include "Shortlist.h"
#include "tile/Planner/Layouts.h"
#include "tile/Planner/ReduceScatter.h"
#include "tile/Planner/Router.h"
#include "tile/Planner/StepCalls.h"
#include "tile/Target/Machine/Machine.h"

#include <set>

using namespace tile;
using namespace tile::planner;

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
                         GridBlocks(product, grid, numTiles).columnUnit,
                         getColumnStride(grid));
}

/// Weights that a `+dot` grid reads in place may lie on any adjacent tiles, and
/// others like them then fill the rest. What they take beyond an even share
/// must fit beside all parameters.
static void shareTiles(Candidate &candidate, const Product &product,
                       const GridBlocks &blocks, int numTiles) {
  if (!product.rhs || !product.rhs->isParameter)
    return;
  int64_t places = numTiles / blocks.tiles;
  double share = 1.0 / places;
  candidate.shares = {1, share};
  candidate.bytes += (1 - share) * blocks.members *
                     candidate.operands[1]->getBytes() *
                     std::max<int64_t>(product.rhs->members, 1);
}

/// Computes the columns in `dealt`, which are all or those of one member.
/// `rowOwners`, if given, replace those that the factor pair chooses.
static Candidate makeCandidate(const Product &product, const Grid &grid,
                               Partition dealt, int64_t budget, Router &router,
                               const Layout *rowOwners = nullptr) {
  GridBlocks blocks(product, grid, router.getNumTiles());
  int innerStride = grid.rowsFirst ? grid.rows : grid.columns;
  int slowStride = innerStride * grid.inner;
  Partition inner{std::vector(grid.inner, blocks.inner),
                  getStridedTiles(grid.inner, innerStride)};
  inner.extents.back() = product.inner - (grid.inner - 1) * blocks.inner;
  SmallVector<Partition, 1> batch;
  if (product.batch)
    batch.push_back(Partition::deal(*product.batch,
                                    up(*product.batch, blocks.matrices), 1,
                                    grid.getNumTiles()));
  Partition tall = Partition::deal(product.rows, grid.rows, blocks.rowUnit,
                                   grid.rowsFirst ? 1 : slowStride);
  std::vector<int> listeners =
      getStridedTiles(grid.columns, getColumnStride(grid));
  for (int &tile : llvm::concat<int>(dealt.tiles, listeners))
    tile += grid.first.value_or(0);
  ProductForms forms =
      grid.dotted
          ? ProductForms::getDotted(batch, tall, inner, dealt, product.type,
                                    product.sumType)
          : ProductForms::get(batch, tall, inner, dealt, product.type,
                              product.sumType, grid.swapped, grid.packed);
  forms.lhs.layout.replicas = std::move(listeners);

  // Each owner is one of the tiles that computed its block.
  Layout owners = forms.parts.layout;
  owners.dims.erase(owners.dims.begin());
  Partition &rows = owners.dims.end()[-2], &columns = owners.dims.back();
  rows = scatter(rows, grid.scatterRows, innerStride * grid.scatterColumns);
  int64_t pad = std::exchange(columns.pad, blocks.columnScatterUnit);
  columns = scatter(columns, grid.scatterColumns, innerStride);
  columns.pad = pad;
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
  candidate.takesEpilogue = grid.inner > 1 || grid.dotted;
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
  if (grid.dotted)
    shareTiles(candidate, product, blocks, router.getNumTiles());
  return candidate;
}

static Candidate makeJointCandidate(const Product &product, const Grid &grid,
                                    int64_t budget, Router &router) {
  GridBlocks blocks(product, grid, router.getNumTiles());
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
    if (grid.inner > 1 && !grid.swapped && !grid.packed && !grid.dotted &&
        seen.size() < kMostGrids &&
        seen.emplace(grid.rows, grid.columns, grid.inner, grid.rowsFirst)
            .second)
      for (const Layout &owners : layouts)
        candidates.push_back(makeCandidate(
            product, grid, dealColumns(product, grid, router.getNumTiles()),
            budget, router, &owners));
}

std::vector<Candidate> planner::getProductCandidates(
    const Product &product, const std::optional<Grid> &pinned, Router &router) {
  int numTiles = router.getNumTiles();
  int64_t budget = getAvailableBytes() - product.parameterBytes;
  std::vector<Ranked> pairs = shortlistGrids(product, pinned, budget, router);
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
