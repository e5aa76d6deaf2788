//===- DotProducts.cpp - Products of few rows on the vector unit ----------===//

#include "tile/Planner/DotProducts.h"

#include "tile/Planner/Layouts.h"
#include "tile/Planner/StepCalls.h"

using namespace tile;
using namespace tile::planner;

Sweep planner::getDotSweep(KernelLibrary &library, ScalarType type,
                           ScalarType sumType, const Shard &sums,
                           int64_t inner) {
  // Each operand has a run of `inner` elements for each of its rows or columns.
  auto walkRuns = [&](int buffer, int otherDim) {
    Shape runs = sums.padded;
    runs.end()[otherDim] = 1;
    Walk walk{type, {buffer}, walkBox(type, buffer, sums, runs).strides};
    for (int64_t &stride : walk.strides)
      stride *= inner;
    walk.strides.push_back(1);
    return walk;
  };
  Nest nest{.extents = getExtents(sums),
            .numReductions = 1,
            .outputs = {walkShard(sumType, 0, sums)},
            .inputs = {walkRuns(1, -1), walkRuns(2, -2)},
            .mayConstrainBanks = true};
  nest.extents.push_back(inner);
  nest.outputs.front().strides.push_back(0);
  return {&library.getDot(type, sumType), std::move(nest)};
}

/// The bytes that something keeps on each tile, up to its last.
using Loads = std::vector<int64_t>;

static void addPieces(Loads &loads, const Layout &layout,
                      int64_t elementBytes) {
  for (const Piece &piece : layout.getPieces()) {
    loads.resize(std::max<size_t>(loads.size(), piece.tile + 1));
    loads[piece.tile] += piece.size() * elementBytes;
  }
}

/// What each node of `plan` keeps in a place of its own choosing.
static std::vector<Loads> getResidentLoads(const Graph &graph, const Plan &plan,
                                           Router &router) {
  auto getChoice = [&](int node) -> const Candidate & {
    return graph.nodes[node].candidates[plan.choices[node]];
  };
  std::vector<Loads> loads(graph.nodes.size());
  for (auto [node, own] : llvm::enumerate(loads))
    if (const Candidate &choice = getChoice(node);
        choice.residentBytes > 0 && !choice.results.empty()) {
      const Layout &layout = choice.results.front()->layout;
      addPieces(own, layout, choice.residentBytes / layout.getLargestPiece());
    }
  for (const Upload &upload : graph.uploads) {
    const Candidate &choice = getChoice(upload.to.node);
    Home home = chooseHome(choice.operands[upload.to.index], upload.arrival,
                           choice.getShare(upload.to.index),
                           isCrowded(graph.parameterBytes), router);
    if (!home.isMovable)
      addPieces(loads[upload.to.node], home.form->layout, home.elementBytes);
  }
  return loads;
}

/// The first of `span` tiles on which `own` leaves the fullest one emptiest. It
/// is even, which keeps pairs of tiles together.
static int findEmptiest(ArrayRef<int64_t> taken, ArrayRef<int64_t> own,
                        size_t span) {
  std::tuple<int64_t, int64_t, int> best = {INT64_MAX, 0, 0};
  for (size_t first = 0; first + span <= taken.size(); first += 2) {
    int64_t fullest = 0, shared = 0;
    for (auto [bytes, before] : llvm::zip_first(own, taken.drop_front(first))) {
      fullest = std::max(fullest, bytes + before);
      shared += before;
    }
    best = std::min(best, {fullest, shared, first});
  }
  return std::get<2>(best);
}

bool planner::suitsDotProducts(const Product &product) {
  // With more rows the AMP is faster. The small matrices of a batch give it
  // few tiles to work on.
  constexpr int64_t kMostRows = 4, kMostInBatch = 8;
  return product.rows <= (product.batch ? kMostInBatch : kMostRows) &&
         product.type != ScalarType::F8;
}

SmallVector<std::pair<int, Grid>>
planner::staggerGrids(const Graph &graph, const Plan &plan, Router &router) {
  SmallVector<std::pair<int, Grid>> grids;
  for (auto [number, node] : llvm::enumerate(graph.nodes))
    if (StringRef name = node.candidates[plan.choices[number]].name;
        !name.empty())
      if (Grid grid = llvm::cantFail(Grid::parse(name));
          grid.dotted && !grid.first)
        grids.emplace_back(number, grid);
  if (grids.empty())
    return grids;

  std::vector<Loads> loads = getResidentLoads(graph, plan, router);
  Loads taken(router.getNumTiles());
  // Small tensors lie on the first tiles, which are at one edge of the fabric,
  // as are the last. A multicast from there is fastest if it goes one way.
  int edge = router.getNumTiles() / 8;
  int64_t bias =
      std::clamp<int64_t>((getAvailableBytes() - graph.parameterBytes) / 3, 0,
                          graph.parameterBytes);
  for (int tile = 0; tile < edge; ++tile)
    taken[tile] = taken.end()[-1 - tile] = bias;
  auto take = [&](ArrayRef<int64_t> own, int first) {
    for (auto [tile, bytes] : llvm::enumerate(own))
      taken[first + tile] += bytes;
  };
  for (auto [node, own] : llvm::enumerate(loads))
    if (!llvm::is_contained(llvm::make_first_range(grids), int(node)))
      take(own, 0);

  // Wide ones have the least choice.
  llvm::stable_sort(grids, [&](const auto &one, const auto &other) {
    return loads[one.first].size() > loads[other.first].size();
  });
  for (auto &[node, grid] : grids) {
    const Candidate &choice = graph.nodes[node].candidates[plan.choices[node]];
    size_t span = std::max<size_t>(loads[node].size(),
                                   getTileSpan(choice.operands[0]->layout));
    if (loads[node].empty()) {
      // A shared matrix of weights lies from the first tile on. A batch is of
      // activations or state, which follow the grid.
      int spare = router.getNumTiles() - span;
      bool isBatch = choice.operands[0]->layout.getRank() > 2;
      grid.first = isBatch ? llvm::alignDown(std::min(edge, spare), 2) : 0;
      continue;
    }
    grid.first = findEmptiest(taken, loads[node], span);
    take(loads[node], *grid.first);
  }
  return grids;
}
