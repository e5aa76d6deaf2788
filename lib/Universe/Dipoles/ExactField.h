//===- ExactField.h - What linear algebra predicts --------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DIPOLES_EXACTFIELD_H
#define TILE_LIB_UNIVERSE_DIPOLES_EXACTFIELD_H

#include "Dipole.h"

namespace tile::universe::dipoles {

/// The Laplacian of the graph of ports and seams, factorised.
class FieldSolver {
public:
  explicit FieldSolver(const Geometry &geometry);
  ~FieldSolver();

  /// Estimates the most bytes that a solver holds at once.
  static double estimateMemory(const Sizes &sizes);

  /// Names what decides the last bits of a solution.
  static std::string describeBuild();

  /// Returns the loads of mean 0 that have the least squared contrasts, if the
  /// offsets are the signs of `string`. They are proportional to the charge.
  std::vector<double> solve(ArrayRef<SignedSeam> string) const;

private:
  struct Factors;

  const Geometry &geometry;
  std::unique_ptr<Factors> factors;
};

/// Rounds loads that sum to 0 to whole ones that do: those with the greatest
/// fractional parts go up, and of equal ones the highest-numbered.
std::vector<int8_t> roundToHeights(ArrayRef<double> loads);

/// Returns the chance that an attempt moves load, if the two loads that it
/// compares are whole numbers that scatter as little as these means allow.
double predictNonzeroChance(double meanA, double meanB);

} // namespace tile::universe::dipoles

#endif // TILE_LIB_UNIVERSE_DIPOLES_EXACTFIELD_H
