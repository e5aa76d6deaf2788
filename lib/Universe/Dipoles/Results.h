//===- Results.h - The arrays and the summary of a dipole run ---*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DIPOLES_RESULTS_H
#define TILE_LIB_UNIVERSE_DIPOLES_RESULTS_H

#include "Samples.h"
#include "tile/Universe/Dipoles.h"

namespace tile::universe::dipoles {

/// What the law has counted on each seam, and on each carrier.
struct Counts {
  std::vector<int32_t> current, draws, descents;
  std::vector<int64_t> release;
  std::vector<int32_t> nonzeroPerCarrier;
};

/// A finished run, set against its exact field.
struct Results {
  Results(const Samples &samples, std::vector<int8_t> finalLoads,
          std::vector<int32_t> totalCurrent, Counts late);

  /// Returns arrays.npz, which reads this object until it is written.
  NpzWriter makeArrays() const;

  /// Returns summary.json, but for its `seconds`.
  Json summarise() const;

  double getMeanContrast(int64_t seam) const;
  double getChance(int64_t seam) const;
  double getCurrentPerSweep(int64_t seam) const {
    return late.current[seam] / span;
  }
  double getCurrentPerDraw(int64_t seam) const {
    return late.current[seam] / getDraws(seam);
  }
  double getDraws(int64_t seam) const { return std::max(late.draws[seam], 1); }

  const Samples &samples;
  const Setting &setting;
  const Sizes &sizes;
  const std::vector<int8_t> finalLoads;
  const std::vector<int32_t> totalCurrent;
  const Counts late;
  /// The number of late sweeps, and the first late sample.
  const double span;
  const size_t firstLateRow;
  std::vector<double> exactContrast, predictedPerCarrier;
};

} // namespace tile::universe::dipoles

#endif // TILE_LIB_UNIVERSE_DIPOLES_RESULTS_H
