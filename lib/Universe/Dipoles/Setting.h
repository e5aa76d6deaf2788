//===- Setting.h - What a dipole run starts from ----------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DIPOLES_SETTING_H
#define TILE_LIB_UNIVERSE_DIPOLES_SETTING_H

#include "Dipole.h"
#include "Matrix.h"

#include <map>

namespace tile::universe::dipoles {

/// What all runs of a matrix share: the mesh, and a dipole with its exact field
/// for each separation.
class Stage {
public:
  struct Solved {
    Dipole dipole;
    /// The exact loads under a charge of 1.
    std::vector<double> unitLoads;
  };

  /// Fails if the mesh lacks a separation.
  static llvm::Expected<std::unique_ptr<Stage>> create(const Matrix &matrix);

  Geometry geometry;
  std::map<int64_t, Solved> bySeparation;

private:
  explicit Stage(int level) : geometry(level) {}
};

/// All that is known of a run before its first attempt.
struct Setting {
  Setting(const Matrix &matrix, const Stage &stage, const Member &member);

  /// Returns the contrast across a seam, if the ports have these loads and the
  /// offsets count `weight` times.
  template <typename Load>
  auto getContrast(int64_t seam, const std::vector<Load> &loads,
                   int64_t weight = 1) const {
    oph::SeamSites sites = geometry.getSites(seam);
    return loads[sites.a] - loads[sites.b] - weight * offsets[seam];
  }

  const Matrix &matrix;
  const Member &member;
  const Geometry &geometry;
  const Dipole &dipole;
  const std::vector<Ring> rings;
  const std::vector<int8_t> offsets;
  /// The mean load of the background.
  const double density;
  std::vector<double> exactLoads;
  std::vector<int8_t> initialLoads;
};

} // namespace tile::universe::dipoles

#endif // TILE_LIB_UNIVERSE_DIPOLES_SETTING_H
