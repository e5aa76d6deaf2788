//===- Homes.h - Where uploaded tensors live --------------------*- C++ -*-===//

#ifndef TILE_PLANNER_HOMES_H
#define TILE_PLANNER_HOMES_H

#include "tile/Planner/Graph.h"
#include "tile/Planner/Router.h"

namespace tile::planner {

/// Where the host puts a tensor that is used in some other form.
struct Home {
  const Form *form;
  /// The bytes of a piece's element, over all members.
  int64_t elementBytes;
  /// Whether any run of adjacent tiles would do as well.
  bool isMovable = false;

  /// What it adds to the fullest tile, if movable homes fill the hollows.
  int64_t getResidentBytes(int numTiles) const;
};

/// Stores the tensor once, in the shards in which it is `wanted`, so that long
/// runs bring it there. Others like it fill all but its `share` of the tiles.
Home chooseHome(const Form *wanted, Arrival arrival, double share, bool crowded,
                Router &router);

/// Moves the movable homes to where tiles are emptiest.
void balanceHomes(MutableArrayRef<Home> homes, Router &router);

} // namespace tile::planner

#endif // TILE_PLANNER_HOMES_H
