//===- Homes.cpp - Where uploaded tensors live ----------------------------===//
//
// A parameter is stored once: dealt out among the tiles that it is multicast
// to, or in place if only one tile wants each shard.
//
//===----------------------------------------------------------------------===//

#include "tile/Planner/Homes.h"

#include "tile/Planner/Layouts.h"

using namespace tile;
using namespace tile::planner;

int64_t Home::getResidentBytes(int numTiles) const {
  if (isMovable)
    return getNumElements(form->layout.getShape()) * elementBytes / numTiles;
  return form->layout.getLargestPiece() * elementBytes;
}

Home planner::chooseHome(const Form *wanted, Arrival arrival, double share,
                         bool crowded, Router &router) {
  // Smaller pieces would spend more on their messages than on their data.
  constexpr int64_t kSmallPieceBytes = 256;
  // A sequence may be this much above its even share on a tile.
  constexpr int64_t kSlackBytes = 2048;

  int64_t elementBytes =
      getByteSize(wanted->type) * std::max<int64_t>(arrival.members, 1);
  if (arrival.isReplicated)
    return {wanted, elementBytes};

  Layout spread = wanted->layout;
  spread.spread = true;
  Home near{router.getForms().get(spread, wanted->type), elementBytes};
  Layout thinned =
      getThinLayout(wanted->layout, wanted->getBytes() / kSmallPieceBytes,
                    router.getNumTiles());
  Home thin{router.getForms().get(thinned, wanted->type), elementBytes, true};

  bool fragmented =
      wanted->layout.hasCopies() && near.form->getBytes() < kSmallPieceBytes;
  bool lopsided =
      crowded && arrival.isParameter &&
      share * near.getResidentBytes(router.getNumTiles()) >
          1.25 * thinned.getLargestPiece() * elementBytes + kSlackBytes;
  return fragmented || lopsided ? thin : near;
}

void planner::balanceHomes(MutableArrayRef<Home> homes, Router &router) {
  std::vector<int64_t> loads(router.getNumTiles());
  auto add = [&](const Home &home) {
    for (const Piece &piece : home.form->layout.getPieces())
      loads[piece.tile] += piece.size() * home.elementBytes;
  };
  SmallVector<Home *> movable;
  for (Home &home : homes)
    home.isMovable ? movable.push_back(&home) : add(home);
  // Wide ones have the least choice.
  llvm::stable_sort(movable, [](const Home *first, const Home *second) {
    return getTileSpan(first->form->layout) > getTileSpan(second->form->layout);
  });

  for (Home *home : movable) {
    Layout layout = home->form->layout;
    size_t span = getTileSpan(layout);
    std::pair<int64_t, int64_t> least = {INT64_MAX, 0};
    for (size_t first = 0; first + span <= loads.size(); ++first) {
      ArrayRef<int64_t> window = ArrayRef(loads).slice(first, span);
      std::pair load = {*llvm::max_element(window), llvm::sum_of(window)};
      if (load <= least) {
        least = load;
        layout.first = first;
      }
    }
    home->form = router.getForms().get(layout, home->form->type);
    add(*home);
  }
}
