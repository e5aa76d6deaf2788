//===- Dipole.h - Where a dipole lies on the mesh ---------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DIPOLES_DIPOLE_H
#define TILE_LIB_UNIVERSE_DIPOLES_DIPOLE_H

#include "tile/Universe/Geometry.h"

namespace tile::universe::dipoles {

/// Moves each end of a glue seam to the port that its cell has for that edge.
void glueByFaceAxis(Geometry &geometry);

/// A seam, walked from end a to end b (+1) or back (-1).
struct SignedSeam {
  int32_t seam;
  int8_t sign;
};

/// A closed path of seams around a charge.
struct Ring {
  bool isAroundPlus;
  int64_t radius;
  std::vector<SignedSeam> seams;
};

/// Returns the sum of `values` along `path`, with its signs.
template <typename Sum, typename Values>
Sum sumAlong(ArrayRef<SignedSeam> path, const Values &values) {
  Sum sum = 0;
  for (auto [seam, sign] : path)
    sum += sign * values[seam];
  return sum;
}

/// The places of two opposite charges, and the string of offsets between them.
/// A control has the separation 0: it has only the plus vertex, and no string.
struct Dipole {
  /// Fails, and names the greatest separation, if the mesh lacks this one.
  static llvm::Expected<Dipole> place(const Geometry &geometry,
                                      int64_t separation);

  /// Returns the offset of each seam.
  std::vector<int8_t> getOffsets(const Sizes &sizes, int64_t charge) const;

  /// Returns the rings that exist: those around plus, then those around minus.
  std::vector<Ring> findRings(const Geometry &geometry,
                              ArrayRef<int64_t> radii) const;

  int32_t plus = -1, minus = -1;
  /// The distance of each vertex.
  std::vector<int32_t> fromPlus, fromMinus;
  /// The vertices from plus to minus.
  std::vector<int64_t> path;
  /// The seams between them, each with its offset under a charge of 1.
  std::vector<SignedSeam> string;
};

} // namespace tile::universe::dipoles

#endif // TILE_LIB_UNIVERSE_DIPOLES_DIPOLE_H
