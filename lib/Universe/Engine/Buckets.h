//===- Buckets.h - A window's attempts, by region ---------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_BUCKETS_H
#define TILE_LIB_UNIVERSE_ENGINE_BUCKETS_H

#include "Partition.h"
#include "tile/Support/Vectorize.h"

#include <atomic>
#include <bit>

namespace tile::universe {

/// An attempt with its place in the sweep.
struct PlacedAttempt {
  /// Set on an attempt whose seam reaches more than one region.
  static constexpr uint32_t kOnBorder = 1U << 31;

  uint32_t getAttempt() const { return word & ~kOnBorder; }
  bool isOnBorder() const { return word & kOnBorder; }

  uint32_t word, position;
};

/// Sets `places` to those of the `size` attempts that are on glue seams.
template <typename GetWord>
void listGlue(size_t size, uint32_t firstGlue, GetWord getWord,
              SmallVectorImpl<uint32_t> &places) {
  // They come at random, but a group seldom has more than `usual`. So many
  // places are written without a branch, and only the true ones are counted.
  constexpr uint32_t groupSize = 32, usual = 4;
  places.resize_for_overwrite(size + usual);
  places.truncate(vectorized([=, start = places.data()] {
    uint32_t *next = start, first = 0;
    for (; first + groupSize <= size; first += groupSize) {
      uint32_t mask = 0;
      for (uint32_t i = 0; i < groupSize; ++i)
        mask |= getWord(size_t{first} + i) >= firstGlue ? 1U << i : 0;
      uint32_t *end = next + std::popcount(mask);
      for (uint32_t i = 0; i < usual; ++i, mask &= mask - 1)
        *next++ = first + std::countr_zero(mask);
      for (; mask != 0; mask &= mask - 1)
        *next++ = first + std::countr_zero(mask);
      next = end;
    }
    for (; first < size; ++first)
      if (getWord(first) >= firstGlue)
        *next++ = first;
    return next - start;
  }));
}

/// Holds the attempts of a window that touch a carrier of some regions. One
/// that touches two of them is in both.
class Buckets {
public:
  Buckets(const Partition &partition, Interval regions);

  llvm::Error allocate();

  /// Starts a window of `slabs`.
  void clear(int64_t slabs);

  /// Adds a slab whose first attempt is at `position`. Threads may add at once.
  /// `attempts` are marked in place.
  void add(int64_t slab, MutableArrayRef<uint32_t> attempts, int64_t position,
           int thread);

  /// Passes on a region's attempts in their order, in batches.
  void read(int64_t region, int thread,
            function_ref<void(ArrayRef<PlacedAttempt>)> consume);

private:
  /// What a thread works with.
  struct alignas(oph::kCacheLineBytes) Desk {
    /// The bucket of each attempt, and that of end b of each that is on a
    /// border.
    SmallVector<uint16_t, 0> buckets, borderBuckets;
    SmallVector<uint32_t, 0> gluePlaces, cursors;
    SmallVector<PlacedAttempt, 0> sorted;
    SmallVector<ArrayRef<PlacedAttempt>, 0> pieces;
  };

  void classify(MutableArrayRef<uint32_t> attempts, Desk &desk) const;

  /// Returns where each region's piece of a slab starts, and where the last
  /// ends.
  MutableArrayRef<uint32_t> getStarts(int64_t slab) {
    return MutableArrayRef(starts).slice(slab * (regions.size() + 1),
                                         regions.size() + 1);
  }

  const Partition &partition;
  Interval regions;
  std::vector<Desk> desks;
  Pages entries;
  std::atomic<uint32_t> numEntries = 0;
  std::vector<uint32_t> starts;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_BUCKETS_H
