//===- Share.h - One rank's part of a state ---------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_SHARE_H
#define TILE_LIB_UNIVERSE_ENGINE_SHARE_H

#include "CutSums.h"
#include "Field.h"
#include "tile/Universe/Law.h"

namespace tile::universe {

/// The records of one rank's regions, and their open cuts.
///
/// Every rank lays the state out whole, so that one loop serves all. It touches
/// the pages of its own carriers and of those just across its border.
/// Plaquettes and glue seams are few; each rank keeps its own up to date.
class Share {
public:
  static llvm::Expected<std::unique_ptr<Share>> create(const CompiledLaw &law,
                                                       const Geometry &geometry,
                                                       const Grain &grain,
                                                       int rank);

  /// Reads elements of own carriers, or of the screen. Those of the screen that
  /// belong to other ranks read as 0.
  void read(FieldKey key, int64_t first, MutableArrayRef<char> bytes) const;

  /// Writes the elements of some whole own carriers, or any of the screen.
  void write(FieldKey key, int64_t first, ArrayRef<char> bytes);

  /// Gives the bands of the depths from `first` on, and starts to keep cuts.
  void setBands(int32_t first, ArrayRef<int32_t> bands);

  /// Drops the cuts before `index`, the last of which is at `depth`.
  void closeCuts(int64_t index, int64_t depth);

  bool ownsPlaquette(int64_t plaquette) const {
    return regions.contains(partition.getHomeOfPlaquette(plaquette));
  }
  bool ownsGlueSeam(int64_t seam) const {
    return regions.contains(partition.getHomeOfSeam(seam));
  }

  const CompiledLaw &law;
  const Geometry &geometry;
  const Partition partition;
  const int rank;
  const Interval regions, carriers;

  Pages state;
  CutSums cuts;
  /// The depth of the first entry of the table of bands, once that is filled.
  std::optional<int32_t> firstDepth;

private:
  Share(const CompiledLaw &law, Partition partition, int rank, Pages state);

  void readOnCut(FieldKey key, int64_t first,
                 MutableArrayRef<char> bytes) const;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_SHARE_H
