//===- Layout.h - How a tensor lies on the tiles ----------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_LAYOUT_H
#define TILE_TARGET_LAYOUT_LAYOUT_H

#include "tile/Target/Layout/StorageOrder.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace tile {

/// A spread shard is dealt out in units of this many elements, which keeps
/// pieces aligned for paired transfers and equal across a cast.
constexpr int64_t kSpreadUnit = 32;

/// How one dimension is cut into shards.
struct Partition {
  std::vector<int64_t> extents;
  /// What each shard adds to the tile number.
  std::vector<int> tiles;
  /// A shard's stored extent is rounded up to a multiple of this.
  int64_t pad = 1;

  /// Deals `extent` out in `unit`s to at most `parts` shards, longer ones
  /// first, whose tiles are `tileStride` apart.
  static Partition deal(int64_t extent, int64_t parts, int64_t unit = 1,
                        int tileStride = 0);

  int64_t size() const { return extents.size(); }
  bool operator==(const Partition &) const = default;
};

/// The tile offsets 0, `stride`, 2 * `stride`, ...
std::vector<int> getStridedTiles(int64_t count, int stride);

/// A box of a tensor, as it is stored.
struct Shard {
  Index origin;
  Shape extents;
  Shape padded;
  /// The tile of its first replica.
  int tile = 0;
  SmallVector<StorageLoop, 6> loops;

  /// The number of elements stored, padding included.
  int64_t size() const { return getNumElements(padded); }

  /// Visits, in storage order, the tensor's elements that are stored at offsets
  /// [begin, end), as lines that are contiguous in memory from `offset` on.
  void
  forEachLine(int64_t begin, int64_t end,
              function_ref<void(int64_t offset, const Line &)> visit) const;
};

/// What one tile holds: the elements at offsets [begin, end) of a shard.
struct Piece {
  int tile;
  int shard;
  int64_t begin, end;

  int64_t size() const { return end - begin; }
};

/// A grid of shards, each on one or more tiles. No tile holds two pieces.
struct Layout {
  SmallVector<Partition, 3> dims;
  StorageOrder order;
  /// Whether all padding is zero. Otherwise it is undefined.
  bool zeroPadding = false;
  /// Added to every tile number.
  int first = 0;
  /// What each replica of a shard adds to the tile number.
  std::vector<int> replicas = {0};
  /// Deals each shard out among its replicas' tiles instead of copying it.
  bool spread = false;

  size_t getRank() const { return dims.size(); }
  Shape getShape() const;
  /// The number of shards along each dimension.
  Shape getGrid() const;
  int64_t getNumShards() const { return getNumElements(getGrid()); }
  /// Shards are numbered in the row-major order of the grid.
  Shard getShard(int64_t number) const;
  /// The offsets that a replica holds of a shard of `size` elements.
  std::pair<int64_t, int64_t> getReplicaRange(int64_t size,
                                              int64_t replica) const;
  /// The nonempty pieces, by shard and then by replica.
  std::vector<Piece> getPieces() const;
  /// The number of elements in the largest piece.
  int64_t getLargestPiece() const;
  bool hasPadding() const;
  bool hasCopies() const { return !spread && replicas.size() > 1; }

  /// Whether both layouts store the same shards, wherever they put them.
  bool hasSameShards(const Layout &other) const;
  /// Checks the invariants, and that only the first `numTiles` tiles are used.
  llvm::Error verify(int numTiles) const;

  bool operator==(const Layout &) const = default;
};

llvm::hash_code hash_value(const Layout &layout);

} // namespace tile

#endif // TILE_TARGET_LAYOUT_LAYOUT_H
