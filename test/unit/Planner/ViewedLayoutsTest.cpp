//===- ViewedLayoutsTest.cpp - Layouts that a view leaves in place --------===//

#include "tile/Planner/ViewedLayouts.h"

#include "tile/Planner/Layouts.h"

#include "Properties/Generators.h"

using namespace tile;
using namespace tile::planner;
using namespace tile::test;

constexpr int kTiles = 64;

/// The tile and the offset of each element of the source of `view`, whose
/// result has the `layout`.
static std::vector<std::pair<int, int64_t>> locate(const Layout &layout,
                                                   const View &view) {
  Positions sources = readThrough(view);
  std::vector<std::pair<int, int64_t>> places(sources.size());
  for (const StoredShard &shard : getStoredShards(layout))
    for (auto [offset, position] : llvm::enumerate(shard.positions))
      if (position != kPadding)
        places[sources[position]] = {shard.tile, offset};
  return places;
}

static void expectInPlace(const Layout &layout, const View &view) {
  std::optional<Layout> pulled = pullBack(layout, view);
  ASSERT_TRUE(pulled);
  ASSERT_FALSE(llvm::errorToBool(pulled->verify(kTiles)));
  EXPECT_EQ(locate(*pulled, View(view.getSourceShape())), locate(layout, view));
}

TEST(ViewedLayouts, SplitsAndMergesDimensions) {
  Layout blocks{
      .dims = {Partition::deal(96, 6, 1, 1), Partition::deal(10, 2, 1, 6)}};
  expectInPlace(blocks, View({3, 32, 10}).reshape({96, 10}));
  expectInPlace(blocks, View({1, 24, 4, 1, 10}).reshape({96, 10}));
  Layout heads{.dims = {Partition::deal(3, 3, 1, 4),
                        Partition::deal(30, 4, 1, 1), Partition::deal(10, 1)}};
  expectInPlace(heads, View({90, 10}).reshape({3, 30, 10}));
  expectInPlace(heads, View({900}).reshape({3, 30, 10}));
}

TEST(ViewedLayouts, TransposesPanels) {
  Layout keys{.dims = {Partition::deal(2, 2, 1, 1), Partition::deal(24, 1),
                       Partition::deal(70, 3, 16, 2)}};
  expectInPlace(withOrder(keys, StorageOrder::weight(16)),
                View({1, 2, 70, 24}).reshape({2, 70, 24}).transpose({0, 2, 1}));
}

TEST(ViewedLayouts, RefusesShardsThatAreNoBoxes) {
  Layout blocks{.dims = {Partition::deal(96, 4, 1, 1), Partition::deal(10, 1)}};
  EXPECT_FALSE(pullBack(blocks, View({3, 32, 10}).reshape({96, 10})));
  EXPECT_FALSE(pullBack(blocks, View({100, 10}).slice({2, 0}, {96, 10})));
}

RC_GTEST_PROP(ViewedLayouts, LeaveEachElementOnItsTile, ()) {
  int64_t size = 12 * pick(1, 10);
  Shape source = *rc::gen::exec([=] { return pickShapeOfSize(size); });
  Shape shape = *rc::gen::exec([=] { return pickShapeOfSize(size); });
  View view = View(source).reshape(shape);
  if (shape.size() == 2 && pick(0, 1))
    view.transpose({1, 0});
  Layout layout =
      *rc::gen::exec([=] { return pickLayout(Shape(view.getShape())); });
  std::optional<Layout> pulled = pullBack(layout, view);
  RC_PRE(pulled.has_value());
  RC_PRE(!llvm::errorToBool(pulled->verify(kLayoutTiles)));
  RC_ASSERT(pulled->getShape() == source);
  auto getTiles = [](const auto &places) {
    return llvm::to_vector(llvm::make_first_range(places));
  };
  RC_ASSERT(getTiles(locate(*pulled, View(source))) ==
            getTiles(locate(layout, view)));
}
