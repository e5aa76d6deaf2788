//===- LayoutTest.cpp - Which tile holds which element --------------------===//

#include "Properties/Generators.h"

#include "llvm/ADT/STLExtras.h"

#include <set>

using namespace tile;
using namespace tile::test;

static Layout pickAnyLayout() {
  Shape shape = {pick(1, 3), pick(1, 20), pick(1, 36)};
  return pickLayout(Shape(ArrayRef(shape).take_back(pick(0, 3))));
}

/// What the lines of `piece` say that it holds.
static Positions readLines(const Layout &layout, const Piece &piece) {
  Positions held(piece.size(), kPadding);
  Shape shape = layout.getShape();
  int64_t next = piece.begin;
  layout.getShard(piece.shard)
      .forEachLine(piece.begin, piece.end, [&](int64_t offset, Line line) {
        RC_ASSERT(offset >= next && offset + line.length <= piece.end);
        for (next = offset; line.length > 0; line.dropFront(1))
          held[next++ - piece.begin] = linearize(line.start, shape);
      });
  return held;
}

RC_GTEST_PROP(Layout, EachCopyOfAnElementHasItsOwnPlace, ()) {
  Layout layout = *rc::gen::exec(pickAnyLayout);
  RC_ASSERT(llvm::toString(layout.verify(kLayoutTiles)) == "");
  std::vector<StoredShard> shards = getStoredShards(layout);
  std::vector<size_t> copies(getNumElements(layout.getShape()));
  std::set<int> tiles;
  int64_t largest = 0;
  bool hasPadding = false;
  for (const Piece &piece : layout.getPieces()) {
    const StoredShard &shard = shards.at(piece.shard);
    RC_ASSERT(tiles.insert(piece.tile).second);
    RC_ASSERT(llvm::is_contained(layout.replicas, piece.tile - shard.tile));
    RC_ASSERT(piece.begin % kSpreadUnit == 0);
    RC_ASSERT(piece.end <= std::ssize(shard.positions));
    Positions held = readLines(layout, piece);
    RC_ASSERT(held ==
              ArrayRef(shard.positions).slice(piece.begin, piece.size()).vec());
    for (int64_t position : held)
      if (position == kPadding)
        hasPadding = true;
      else
        ++copies[position];
    largest = std::max(largest, piece.size());
  }
  RC_ASSERT(copies == std::vector(copies.size(),
                                  layout.spread ? 1 : layout.replicas.size()));
  RC_ASSERT(layout.getLargestPiece() == largest);
  RC_ASSERT(layout.hasPadding() == hasPadding);
}

RC_GTEST_PROP(Layout, IsValidJustIfEachPieceHasATileOfItsOwn, ()) {
  Layout layout = *rc::gen::exec([] {
    Layout moved = pickAnyLayout();
    moved.spread = false;
    for (Partition &dim : moved.dims)
      dim.tiles.back() += pickOne({0, 0, 1, 2});
    return moved;
  });
  std::set<int> tiles;
  bool areDistinct = true;
  for (const StoredShard &shard : getStoredShards(layout))
    for (int replica : layout.replicas)
      areDistinct &= tiles.insert(shard.tile + replica).second;
  int last = *tiles.rbegin();
  RC_ASSERT(llvm::errorToBool(layout.verify(last + 1)) == !areDistinct);
  RC_ASSERT(llvm::errorToBool(layout.verify(last)));
}

RC_GTEST_PROP(Partition, DealsWholeUnitsEvenly, ()) {
  int64_t extent = pick(1, 200), parts = pick(1, 12), unit = pick(1, 16);
  // One unit at a time, round the table.
  std::vector<int64_t> expected(parts);
  for (int64_t dealt = 0; dealt * unit < extent; ++dealt)
    expected[dealt % parts] += unit;
  llvm::erase(expected, 0);
  expected.back() -= llvm::sum_of(expected) - extent;
  RC_ASSERT(Partition::deal(extent, parts, unit).extents == expected);
}
