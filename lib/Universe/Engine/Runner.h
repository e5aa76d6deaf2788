//===- Runner.h - Runs attempts on all threads and ranks --------*- C++ -*-===//
//
// The result is that of running the attempts in their order. They are taken a
// window at a time, in tiers. Each tier runs what it can, and defers the rest
// to the next, whose areas are larger (see Deferral.h):
//
// 1. regions, which fit a core's cache;
// 2. a group of regions for each thread;
// 3. the rank's share;
// 4. the whole mesh. Ranks exchange the few records that these attempts touch,
//    and each runs them all.
//
// One thread does the last two and reports the window, while the others draw
// the next.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_RUNNER_H
#define TILE_LIB_UNIVERSE_ENGINE_RUNNER_H

#include "Lane.h"
#include "tile/Universe/Random.h"

namespace tile::universe {

/// Runs attempts on one rank's share. All ranks make each call together, and
/// the root's `read` gets what all have found.
class Runner {
public:
  explicit Runner(Share &share)
      : share(share), grain(share.partition.grain),
        buckets(share.partition, share.regions) {}

  llvm::Error allocate();

  /// Draws a sweep's attempts from `generator`, and runs them.
  llvm::Error runSweep(Pcg64 &generator, const Orders &orders,
                       WindowReader read);

  llvm::Error runList(ArrayRef<uint32_t> attempts, const Orders &orders,
                      WindowReader read);

  /// Returns this rank's sum of each tally since the last call.
  std::vector<uint64_t> takeTallies();

private:
  /// Attempts in slabs, which any thread can fetch.
  struct Slabs {
    /// The place of each slab's first attempt, and then of the end.
    ArrayRef<int64_t> starts;
    function_ref<void(int64_t, MutableArrayRef<uint32_t>)> fetch;
  };

  /// The attempts that each of some areas has deferred.
  using Deferred = std::vector<std::vector<PlacedAttempt>>;

  llvm::Error run(const Slabs &slabs, const Orders &orders, WindowReader read);
  static MutableArrayRef<uint32_t> fetch(const Slabs &slabs, int64_t slab,
                                         Lane &lane);

  void runWhole(const Slabs &slabs, Interval window);
  void fillBuckets(const Slabs &slabs, Interval window,
                   function_ref<void()> ownWork);
  Deferred runRegions();
  Deferred runGroups(Deferred deferred);
  void runRest(const Deferred &deferred);
  std::vector<PlacedAttempt>
  runArea(Interval regions, ArrayRef<std::vector<PlacedAttempt>> deferred,
          Lane &lane);
  void runAcrossRanks(ArrayRef<PlacedAttempt> deferred);

  llvm::Error report(int64_t size, WindowReader read);
  llvm::Error reportToRoot(Message findings);
  std::vector<ReleaseRow> gatherReleases();

  Share &share;
  const Grain &grain;
  Buckets buckets;
  Assignment assignment;
  std::vector<Lane> lanes;
  Pages records;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_RUNNER_H
