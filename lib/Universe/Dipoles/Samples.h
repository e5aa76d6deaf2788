//===- Samples.h - What a dipole run measures between sweeps ----*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DIPOLES_SAMPLES_H
#define TILE_LIB_UNIVERSE_DIPOLES_SAMPLES_H

#include "Setting.h"
#include "tile/Universe/ArrayReader.h"

namespace tile::universe::dipoles {

/// The law's tallies since the start, in the order of `kDipoleTallies`.
using Totals = std::array<int64_t, 3>;

/// A table with a row for each sampled sweep.
struct Samples {
  explicit Samples(const Setting &setting);

  /// Returns how many of the first `sweeps` are followed by a sample.
  static int64_t countUpTo(int64_t sweeps);

  /// Returns the most bytes that the table of a run has.
  static double estimateBytes(const Member &member);

  /// Adds a row, given each port's load and each seam's current so far. Fails
  /// if a load is close to outgrowing its 8 bits.
  llvm::Error take(int64_t sweep, const std::vector<int8_t> &loads,
                   ArrayRef<int32_t> currents, const Totals &totals);

  /// Returns the first row of a sweep that is `sweep` or later.
  size_t findRow(int64_t sweep) const;

  /// Adds the table's columns, which must stay as they are until written.
  void addTo(NpzWriter &arrays) const;
  /// Reads the columns as they were after `sweeps`.
  void restore(ArrayReader &arrays, int64_t sweeps);

  const Setting &setting;
  std::vector<int64_t> sweep, strainTwice, oddSeams, release, descents, nonzero,
      offsetWork;
  /// A row holds one number for each ring.
  std::vector<int64_t> ringCurrents;
  /// The load of each port, summed over the late samples.
  std::vector<int32_t> lateLoads;
};

} // namespace tile::universe::dipoles

#endif // TILE_LIB_UNIVERSE_DIPOLES_SAMPLES_H
