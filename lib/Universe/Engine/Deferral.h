//===- Deferral.h - Which attempts of an area must wait ---------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_ENGINE_DEFERRAL_H
#define TILE_LIB_UNIVERSE_ENGINE_DEFERRAL_H

#include "Buckets.h"

namespace tile::universe {

/// Some attempts in their order, with their places in the sweep.
struct Chunk {
  SmallVector<uint32_t, 0> attempts, positions;
};

/// Divides the attempts on an area, in their order, into those that can run
/// while other areas do, and those that must wait.
///
/// An attempt waits if its seam reaches outside the area. It then marks its
/// ports and plaquettes, and a later attempt that meets a mark waits and marks
/// too. So each attempt that runs commutes with every earlier one that waits.
class Deferral {
public:
  explicit Deferral(const Partition &partition) : partition(partition) {}

  /// Starts on an area, without marks.
  void begin(Interval regions);

  /// Sets `ready` to the attempts of `batch` that can run, and appends the
  /// others to `waiting`.
  void divide(ArrayRef<PlacedAttempt> batch, Chunk &ready,
              std::vector<PlacedAttempt> &waiting);

private:
  /// Returns whether an attempt on a glue seam waits, and marks its sites if
  /// so.
  bool deferOnGlue(PlacedAttempt placed);

  const Partition &partition;
  Interval regions, carriers;
  /// A bit for each port of a carrier, and one for each plaquette. Sites may
  /// share a bit, which at worst defers an attempt in vain.
  SmallVector<uint16_t, 0> portMarks, plaquetteMarks;
  SmallVector<uint32_t, 0> gluePlaces;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_ENGINE_DEFERRAL_H
