//===- SearchTest.cpp - The solver, grids, routes and homes ---------------===//

#include "tile/Planner/Search.h"

#include "RecordingLibrary.h"

#include "tile/Planner/Grid.h"
#include "tile/Planner/Layouts.h"
#include "tile/Planner/Solver.h"

#include "gtest/gtest.h"

#include <random>
#include <set>

using namespace tile;
using namespace tile::planner;

TEST(Solver, IsExactOnResidualChains) {
  constexpr int kNodes = 6, kChoices = 3;
  std::mt19937 random(1);
  auto getCosts = [&](size_t count) {
    std::vector<double> costs(count);
    for (double &cost : costs)
      cost = random() % 100;
    return costs;
  };
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<std::vector<double>> nodes;
    std::vector<CostMatrix> edges;
    std::vector<std::vector<double>> matrices;
    auto addEdge = [&](int from, int to) {
      edges.push_back(
          {from, to, matrices.emplace_back(getCosts(kChoices * kChoices))});
    };
    for (int node = 0; node < kNodes; ++node) {
      nodes.push_back(getCosts(kChoices));
      addEdge(node, (node + 1) % kNodes);
    }
    for (auto [from, to] : {std::pair(0, 3), {3, 5}, {2, 2}})
      addEdge(from, to);

    auto getTotal = [&](const auto &choices) {
      double total = 0;
      for (int node = 0; node < kNodes; ++node)
        total += nodes[node][choices[node]];
      for (const CostMatrix &edge : edges)
        total += edge.costs[choices[edge.from] * kChoices + choices[edge.to]];
      return total;
    };
    Shape space(kNodes, kChoices);
    double least = 1e9;
    for (int64_t flat = 0; flat < getNumElements(space); ++flat)
      least = std::min(least, getTotal(delinearize(flat, space)));
    EXPECT_EQ(getTotal(solve(nodes, edges)), least);
  }
}

TEST(Grid, ReadsWhatItWrites) {
  for (const char *text : {"4x92x4", "1x2x6/3x2+rows-first+swapped+packed"})
    EXPECT_EQ(llvm::cantFail(Grid::parse(text)).str(), text);
  for (const char *text : {"", "4x4", "0x1x1", "1x1x1/2", "1x1x1+fast"})
    EXPECT_TRUE(llvm::errorToBool(Grid::parse(text).takeError())) << text;
}

TEST(Grid, DealsRowsInPairsAndColumnsInPanels) {
  RecordingLibrary library;
  Router router(library, 1472);
  Product product{std::nullopt, 729, 1152, 4304, ScalarType::F16};
  auto candidates = getProductCandidates(product, Grid{4, 92, 4, 4, 1}, router);
  ASSERT_EQ(candidates.size(), 1u);
  Shard first = candidates[0].intermediates[0]->layout.getShard(0);
  EXPECT_EQ(first.padded, Shape({1, 184, 48}));
  EXPECT_EQ(candidates[0].results[0]->layout.getGrid(), Shape({16, 92}));
}

TEST(Grid, ShortlistKeepsEveryScatterDirection) {
  RecordingLibrary library;
  Router router(library, 64);
  Product product{std::nullopt, 96, 1024, 256, ScalarType::F16};
  std::set<std::pair<bool, bool>> directions;
  std::set<int64_t> splits;
  auto candidates = getProductCandidates(product, std::nullopt, router);
  for (const Candidate &candidate : candidates) {
    Grid grid = llvm::cantFail(Grid::parse(candidate.name));
    directions.emplace(grid.scatterRows > 1, grid.scatterColumns > 1);
    splits.insert(grid.inner);
  }
  EXPECT_LE(candidates.size(), 40u);
  EXPECT_EQ(directions.size(), 4u);
  EXPECT_GE(splits.size(), 3u);
}

TEST(Grid, ReducesInStagesWhenMemoryIsShort) {
  RecordingLibrary library;
  Router router(library, 8);
  Product product{std::nullopt, 256, 128, 256, ScalarType::F16};
  EXPECT_EQ(
      getProductCandidates(product, Grid{1, 1, 8, 8, 1}, router)[0].stages, 1);
  EXPECT_EQ(
      getProductCandidates(product, Grid{1, 1, 8, 1, 1}, router)[0].stages, 7);
}

TEST(Router, CastsBeforeItReplicates) {
  RecordingLibrary library;
  Router router(library, 64);
  const Form *rows =
      router.getForms().get(getRowLayout({64, 512}, 64), ScalarType::F16);
  Layout block = withOrder(getRowLayout({64, 512}, 1), StorageOrder::left(32));
  block.replicas = getStridedTiles(64, 1);
  Route route = router.findRoute(
      rows, nullptr, router.getForms().get(block, ScalarType::F8), 1);
  ASSERT_GE(route.steps.size(), 2u);
  const Form *beforeLast = route.steps.end()[-2].result;
  EXPECT_EQ(beforeLast->type, ScalarType::F8);
  EXPECT_FALSE(beforeLast->layout.hasCopies());
}

TEST(Homes, SmallParametersFillTheEmptiestTiles) {
  RecordingLibrary library;
  Router router(library, 8);
  auto getHome = [&](int64_t elements, int copies) {
    Layout layout = getRowLayout({elements}, 1);
    layout.replicas = getStridedTiles(copies, 1);
    return chooseHome(router.getForms().get(layout, ScalarType::F16), {true}, 1,
                      false, router);
  };
  Home homes[] = {getHome(128, 8), getHome(6000, 6), getHome(128, 8)};
  balanceHomes(homes, router);
  EXPECT_FALSE(homes[1].isMovable);
  EXPECT_EQ(homes[0].form->layout.first, 7);
  EXPECT_EQ(homes[2].form->layout.first, 6);
}

TEST(Search, RanksDistinctFinalists) {
  RecordingLibrary library;
  Router router(library, 16);
  Graph graph;
  graph.nodes.push_back({getProductCandidates(
      {std::nullopt, 64, 256, 128, ScalarType::F16}, std::nullopt, router)});
  std::vector<Plan> plans = findFinalists(graph, router, 4);
  ASSERT_EQ(plans.size(), 4u);
  for (size_t rank = 1; rank < plans.size(); ++rank) {
    EXPECT_LE(plans[rank - 1].cost.cycles, plans[rank].cost.cycles + 10);
    EXPECT_NE(plans[rank - 1].choices, plans[rank].choices);
  }
}
