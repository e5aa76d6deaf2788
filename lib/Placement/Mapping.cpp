//===- Mapping.cpp - Which logical tile plays which part ------------------===//

#include "tile/Placement/Mapping.h"

#include "tile/Support/Error.h"

#include <numeric>

using namespace tile;

TileMapping tile::getIdentityMapping(int numTiles) {
  TileMapping mapping(numTiles);
  std::iota(mapping.begin(), mapping.end(), 0);
  return mapping;
}

llvm::Error tile::verifyMapping(ArrayRef<int64_t> mapping, int numTiles) {
  if (std::ssize(mapping) != numTiles)
    return makeError("has {0} entries, but {1} tiles are in use",
                     mapping.size(), numTiles);
  std::vector<int> entryOf(numTiles, -1);
  for (auto [entry, tile] : llvm::enumerate(mapping)) {
    if (tile < 0 || tile >= numTiles)
      return makeError("is not a permutation: entry {0} is {1}, but the tiles "
                       "are 0 to {2}",
                       entry, tile, numTiles - 1);
    if (entryOf[tile] >= 0)
      return makeError("is not a permutation: entries {0} and {1} are both {2}",
                       entryOf[tile], entry, tile);
    entryOf[tile] = entry;
  }
  return llvm::Error::success();
}
