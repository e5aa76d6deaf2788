//===- Adjacency.h - Which sides of the cells meet --------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_MESH_ADJACENCY_H
#define TILE_LIB_UNIVERSE_MESH_ADJACENCY_H

#include "Ranks/Threads.h"

#include <numeric>
#include <vector>

namespace tile::universe {

/// Side 3c + k of a mesh runs from corner k of cell c to its next corner.
struct Adjacency {
  static int32_t getNext(int32_t side) {
    return side % 3 == 2 ? side - 2 : side + 1;
  }

  /// For each side, the neighbour's side that runs the other way.
  SmallVector<int32_t, 0> twins;
  /// For each vertex, a side that starts there.
  SmallVector<int32_t, 0> outgoing;
};

/// The cells or vertices that a thread takes at a time.
constexpr int64_t kMeshBlock = 4096;

/// Numbers the things that `size` items make, in the items' order, on all
/// threads. `make(item, next)` gives its things the numbers from `next` on, and
/// advances it by `count(item)`.
template <typename Count, typename Make>
void numberInOrder(int64_t size, int32_t firstNumber, Count count, Make make) {
  std::vector<int32_t> starts(size / kMeshBlock + 1);
  forEachBlock(size, kMeshBlock, [&](int64_t first, int64_t items) {
    int32_t sum = 0;
    for (int64_t item = first; item < first + items; ++item)
      sum += count(item);
    starts[first / kMeshBlock] = sum;
  });
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(),
                      firstNumber);
  forEachBlock(size, kMeshBlock, [&](int64_t first, int64_t items) {
    int32_t next = starts[first / kMeshBlock];
    for (int64_t item = first; item < first + items; ++item)
      make(item, next);
  });
}

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_MESH_ADJACENCY_H
