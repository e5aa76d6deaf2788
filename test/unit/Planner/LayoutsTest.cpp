//===- LayoutsTest.cpp - The families of layouts that the planner tries ---===//

#include "tile/Planner/Layouts.h"
#include "tile/Target/Machine/Machine.h"

#include "Properties/Generators.h"

using namespace tile;
using namespace tile::planner;
using namespace tile::test;

RC_GTEST_PROP(Layouts, EveryFamilyHoldsItsTensorOnTheTilesThatThereAre, ()) {
  int numTiles = pick(1, pickOne({16, kNumTiles}));
  Shape shape = {pick(1, 4), pick(1, 50), pickOne({1, 16, 32}) * pick(1, 40)};
  shape.erase(shape.begin(), shape.begin() + pick(0, 2));
  auto check = [&](const Layout &layout, const Shape &expected) {
    RC_ASSERT(llvm::toString(layout.verify(numTiles)) == "");
    RC_ASSERT(layout.getShape() == expected);
  };

  SmallVector<Layout> layouts = getRowLayouts(shape, numTiles);
  if (std::optional<Layout> strips = getStripLayout(shape, numTiles))
    layouts.push_back(*strips);
  const Layout &layout = layouts[pick(0, layouts.size() - 1)];
  check(layout, shape);
  check(getThinLayout(layout, pick(1, 9), numTiles), shape);
  for (int64_t &extent : shape)
    extent = pick(0, 1) ? 1 : extent;
  check(getBroadcastLayout(layout, shape, numTiles), shape);
}
