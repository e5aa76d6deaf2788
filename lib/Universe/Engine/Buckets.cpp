//===- Buckets.cpp - A window's attempts, by region -----------------------===//

#include "Buckets.h"

#include "Ranks/Threads.h"

#include <numeric>

using namespace tile;
using namespace tile::universe;

/// How many of a region's pieces ahead their memory is prefetched.
constexpr size_t lookahead = 4;
constexpr size_t prefetchedBytes = 512;
/// Shorter pieces are joined, since each call of the loop starts cold.
constexpr size_t minUncopiedPiece = oph::kMaxChunk / 4;

Buckets::Buckets(const Partition &partition, Interval regions)
    : partition(partition), regions(regions), desks(getThreadCount()) {}

llvm::Error Buckets::allocate() {
  return Pages::allocate(2 * partition.grain.getWindowSize() *
                         sizeof(PlacedAttempt))
      .moveInto(entries);
}

void Buckets::clear(int64_t slabs) {
  numEntries = 0;
  starts.resize(slabs * (regions.size() + 1));
}

/// The bucket after the last is for the regions of other ranks.
void Buckets::classify(MutableArrayRef<uint32_t> attempts, Desk &desk) const {
  auto getBucket =
      [first = static_cast<uint32_t>(regions.begin),
       count = static_cast<uint32_t>(regions.size())](uint32_t region) {
        return std::min(region - first, count);
      };
  size_t size = attempts.size();
  desk.buckets.resize_for_overwrite(size);
  desk.borderBuckets.clear();
  uint32_t *words = attempts.data();
  uint16_t *buckets = desk.buckets.data();
  uint32_t firstGlue = 2 * partition.geometry.sizes.internalSeams;
  int bits = partition.grain.regionBits;
  vectorized([=] {
    for (size_t i = 0; i < size; ++i)
      buckets[i] = getBucket(words[i] / (2 * oph::kSeamsPerCarrier) >> bits);
  });
  listGlue(
      size, firstGlue, [=](size_t i) { return words[i]; }, desk.gluePlaces);

  // These loops take no branch on what they load, so that their misses overlap.
  uint32_t *gluePlaces = desk.gluePlaces.data();
  size_t numOnBorder = 0;
  for (uint32_t i : desk.gluePlaces) {
    Partition::Reach reach =
        partition.getReachOfSeam((words[i] - firstGlue) / 2);
    buckets[i] = getBucket(reach.first);
    gluePlaces[numOnBorder] = i;
    numOnBorder += reach.first != reach.last;
  }
  for (uint32_t i : ArrayRef(gluePlaces, numOnBorder)) {
    const oph::SeamSites &sites =
        partition.geometry.glue[(words[i] - firstGlue) / 2];
    words[i] |= PlacedAttempt::kOnBorder;
    buckets[i] = getBucket(partition.getRegionOfPort(sites.a));
    desk.borderBuckets.push_back(getBucket(partition.getRegionOfPort(sites.b)));
  }
}

/// Sorts in the thread's cache, and then copies out in one stream.
void Buckets::add(int64_t slab, MutableArrayRef<uint32_t> attempts,
                  int64_t position, int thread) {
  Desk &desk = desks[thread];
  classify(attempts, desk);
  const uint32_t *words = attempts.data();
  const uint16_t *buckets = desk.buckets.data();
  desk.cursors.assign(regions.size() + 1, 0);
  uint32_t *cursors = desk.cursors.data();
  for (uint16_t bucket : desk.buckets)
    ++cursors[bucket];
  for (auto [i, bucket] : llvm::zip(desk.gluePlaces, desk.borderBuckets))
    cursors[bucket] += bucket != buckets[i];
  std::exclusive_scan(desk.cursors.begin(), desk.cursors.end(), cursors, 0U);

  uint32_t kept = desk.cursors.back(), first = numEntries.fetch_add(kept);
  for (auto [start, cursor] : llvm::zip_equal(getStarts(slab), desk.cursors))
    start = first + cursor;
  desk.sorted.resize_for_overwrite(attempts.size() + desk.borderBuckets.size());
  PlacedAttempt *sorted = desk.sorted.data();
  const uint16_t *borderBucket = desk.borderBuckets.data();
  for (size_t i = 0, size = attempts.size(); i < size; ++i) {
    PlacedAttempt placed{words[i], static_cast<uint32_t>(position + i)};
    sorted[cursors[buckets[i]]++] = placed;
    if (LLVM_UNLIKELY(placed.isOnBorder()))
      if (uint16_t other = *borderBucket++; other != buckets[i])
        sorted[cursors[other]++] = placed;
  }
  std::copy_n(sorted, kept, entries.get<PlacedAttempt>() + first);
}

void Buckets::read(int64_t region, int thread,
                   function_ref<void(ArrayRef<PlacedAttempt>)> consume) {
  Desk &desk = desks[thread];
  desk.pieces.clear();
  for (size_t i = region - regions.begin; i < starts.size();
       i += regions.size() + 1)
    desk.pieces.emplace_back(entries.get<PlacedAttempt>() + starts[i],
                             starts[i + 1] - starts[i]);

  desk.sorted.clear();
  for (auto [i, piece] : llvm::enumerate(desk.pieces)) {
    const char *ahead = reinterpret_cast<const char *>(
        desk.pieces[std::min(i + lookahead, desk.pieces.size() - 1)].data());
    for (size_t offset = 0; offset < prefetchedBytes;
         offset += oph::kCacheLineBytes)
      __builtin_prefetch(ahead + offset);
    bool isLong = piece.size() >= minUncopiedPiece;
    if (isLong || desk.sorted.size() + piece.size() > oph::kMaxChunk) {
      consume(desk.sorted);
      desk.sorted.clear();
    }
    if (isLong)
      consume(piece);
    else
      desk.sorted.append(piece.begin(), piece.end());
  }
  consume(desk.sorted);
}
