//===- Partition.cpp - Who runs which attempts ----------------------------===//

#include "Partition.h"

#include "Ranks/Threads.h"

#include "llvm/Support/Process.h"

#include <atomic>

using namespace tile;
using namespace tile::universe;

/// The hot records of a region, which share the second-level cache with its
/// cuts. Among many regions, sorting attempts costs more than the cache gains.
constexpr int64_t minRegionBytes = 256 << 10, maxRegionBytes = 512 << 10;
constexpr int64_t manyRegions = 256;
/// One thread runs a state of this size faster whole.
constexpr int64_t wholeStateBytes = 4 << 20;
/// Threads take longer to meet than a shorter sweep takes to run.
constexpr int64_t minSeamsForThreads = 1 << 17;
constexpr int64_t regionsPerThread = 4;
constexpr int64_t maxRegions = UINT16_MAX;

/// Longer windows reuse the cache better, but defer more and take memory.
constexpr int64_t windowsPerSweep = 4;
constexpr int64_t maxWindow = 1 << 26;
/// A slab has about this many attempts for each region, within these bounds.
constexpr int64_t slabPerRegion = 64, minSlab = 1 << 14, maxSlab = 1 << 17;

constexpr int64_t blockSize = 1 << 14;

static int64_t overrideBy(StringRef variable, int64_t choice) {
  uint32_t value = 0;
  bool isSet = !StringRef(llvm::sys::Process::GetEnv(variable).value_or(""))
                    .getAsInteger(10, value);
  return isSet && value > 0 ? value : choice;
}

static int64_t chooseRegion(const Sizes &sizes, int64_t recordBytes,
                            int ranks) {
  int threads = sizes.seams < minSeamsForThreads ? 1 : getThreadCount();
  if (ranks * threads == 1 && sizes.carriers * recordBytes <= wholeStateBytes)
    return llvm::NextPowerOf2(sizes.carriers);
  int64_t regionBytes = std::clamp(sizes.carriers * recordBytes / manyRegions,
                                   minRegionBytes, maxRegionBytes);
  return std::min(regionBytes / recordBytes,
                  sizes.carriers / (regionsPerThread * ranks * threads));
}

Grain Grain::choose(const Sizes &sizes, const oph::LoopInterface &law,
                    int ranks) {
  Grain grain{.ranks = ranks};
  int64_t region = overrideBy("TILE_UNIVERSE_REGION",
                              chooseRegion(sizes, law.hot.stride, ranks));
  grain.regionBits = llvm::Log2_64(std::clamp<int64_t>(region, 1, INT32_MAX));
  while (grain.getNumRegions(sizes) > maxRegions)
    ++grain.regionBits;

  int64_t regions = grain.getNumRegions(sizes);
  int64_t window = std::min(
      overrideBy("TILE_UNIVERSE_WINDOW",
                 std::max(sizes.seams / windowsPerSweep, minSeamsForThreads)),
      std::min(sizes.seams, maxWindow));
  grain.slabsPerWindow = llvm::divideCeil(
      window, std::clamp(slabPerRegion * regions, minSlab, maxSlab));
  grain.slabSize = llvm::divideCeil(window, grain.slabsPerWindow);
  return grain;
}

Partition::Partition(const Geometry &geometry, const Grain &grain,
                     bool ordersByPlaquette)
    : geometry(geometry), grain(grain),
      numRegions(grain.getNumRegions(geometry.sizes)),
      ordersByPlaquette(ordersByPlaquette) {}

llvm::Expected<Partition> Partition::create(const Geometry &geometry,
                                            const Grain &grain,
                                            bool ordersByPlaquette) {
  Partition partition(geometry, grain, ordersByPlaquette);
  if (llvm::Error error = Pages::allocate(geometry.glue.size() * sizeof(Reach))
                              .moveInto(partition.seams))
    return error;
  partition.measurePlaquettes();
  partition.measureSeams();
  return partition;
}

Interval Partition::getCarriers(Interval regions) const {
  auto getFirst = [&](int64_t region) {
    return std::min(region << grain.regionBits, geometry.sizes.carriers);
  };
  return {getFirst(regions.begin), getFirst(regions.end)};
}

/// Sets `bound`, which other threads may set too, to `value` if that
/// `isBeyond`.
template <typename Compare>
static void extend(uint16_t &bound, uint16_t value, Compare isBeyond) {
  std::atomic_ref shared(bound);
  uint16_t seen = shared.load(std::memory_order_relaxed);
  while (isBeyond(value, seen) && !shared.compare_exchange_weak(seen, value))
    ;
}

void Partition::measurePlaquettes() {
  plaquettes.assign(geometry.sizes.plaquettes, {UINT16_MAX, 0});
  forEachBlock(
      geometry.sizes.carriers, blockSize, [&](int64_t first, int64_t count) {
        for (int64_t carrier = first; carrier < first + count; ++carrier) {
          for (int32_t corner : geometry.mesh.cells[carrier]) {
            extend(plaquettes[corner].first, carrier >> grain.regionBits,
                   std::less());
            extend(plaquettes[corner].last, carrier >> grain.regionBits,
                   std::greater());
          }
        }
      });
}

void Partition::measureSeams() {
  forEachBlock(
      geometry.glue.size(), blockSize, [&](int64_t first, int64_t count) {
        for (int64_t seam = first; seam < first + count; ++seam) {
          const oph::SeamSites &sites = geometry.glue[seam];
          Reach plus = plaquettes[sites.plus], minus = plaquettes[sites.minus];
          Reach &reach = seams.get<Reach>()[seam];
          if (ordersByPlaquette)
            reach = {std::min(plus.first, minus.first),
                     std::max(plus.last, minus.last)};
          else
            std::tie(reach.first, reach.last) = std::minmax(
                {getRegionOfPort(sites.a), getRegionOfPort(sites.b)});
        }
      });
}
