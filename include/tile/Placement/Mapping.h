//===- Mapping.h - Which logical tile plays which part ----------*- C++ -*-===//

#ifndef TILE_PLACEMENT_MAPPING_H
#define TILE_PLACEMENT_MAPPING_H

#include "tile/Support/LLVM.h"

#include "llvm/Support/Error.h"

#include <vector>

namespace tile {

/// Entry i is the logical tile that plays the program's tile i.
using TileMapping = std::vector<int32_t>;

TileMapping getIdentityMapping(int numTiles);

/// Says why `mapping` is not a permutation of the first `numTiles` tiles, in
/// words that follow its name.
llvm::Error verifyMapping(ArrayRef<int64_t> mapping, int numTiles);

} // namespace tile

#endif // TILE_PLACEMENT_MAPPING_H
