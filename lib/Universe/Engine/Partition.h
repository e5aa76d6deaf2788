//===- Partition.h - Who runs which attempts --------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_PARTITION_H
#define TILE_LIB_UNIVERSE_ENGINE_PARTITION_H

#include "Interval.h"
#include "Pages.h"
#include "tile/Conversion/OPHToLoops/LoopInterface.h"
#include "tile/Universe/Geometry.h"

namespace tile::universe {

/// How finely the work is divided. No result depends on it.
struct Grain {
  /// Chooses for this process's threads on each of `ranks`. For tests, the
  /// variables TILE_UNIVERSE_REGION (in carriers) and TILE_UNIVERSE_WINDOW (in
  /// attempts) override the choice.
  static Grain choose(const Sizes &sizes, const oph::LoopInterface &law,
                      int ranks);

  int64_t getNumRegions(const Sizes &sizes) const {
    return ((sizes.carriers - 1) >> regionBits) + 1;
  }
  int64_t getWindowSize() const { return slabSize * slabsPerWindow; }

  /// A region is 2^regionBits consecutive carriers, which lie together.
  int regionBits = 0;
  /// A slab is the attempts that a thread draws at a time.
  int64_t slabSize = 0, slabsPerWindow = 0;
  int ranks = 1;
};

/// The mesh in regions, and those in a share for each rank.
class Partition {
public:
  static llvm::Expected<Partition>
  create(const Geometry &geometry, const Grain &grain, bool ordersByPlaquette);

  Interval getRegions(int rank) const {
    return Interval{0, numRegions}.getPart(rank, grain.ranks);
  }
  Interval getCarriers(Interval regions) const;
  Interval getCarriers(int rank) const { return getCarriers(getRegions(rank)); }
  int32_t getRegionOfPort(int32_t port) const {
    return port / oph::kPortsPerCarrier >> grain.regionBits;
  }

  /// The first and last region of the carriers around a plaquette, or of all
  /// that attempts on a glue seam have to keep their order with.
  struct Reach {
    bool isWithin(Interval regions) const {
      return regions.begin <= first && last < regions.end;
    }

    uint16_t first, last;
  };
  Reach getReachOfSeam(int64_t glueSeam) const {
    return seams.get<Reach>()[glueSeam];
  }

  /// A plaquette or glue seam belongs to the rank that has this region.
  int32_t getHomeOfPlaquette(int64_t plaquette) const {
    return plaquettes[plaquette].first;
  }
  int32_t getHomeOfSeam(int64_t glueSeam) const {
    return getRegionOfPort(geometry.glue[glueSeam].a);
  }

  const Geometry &geometry;
  const Grain grain;
  const int64_t numRegions;
  const bool ordersByPlaquette;

private:
  Partition(const Geometry &geometry, const Grain &grain,
            bool ordersByPlaquette);

  void measurePlaquettes();
  void measureSeams();

  std::vector<Reach> plaquettes;
  Pages seams;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_PARTITION_H
