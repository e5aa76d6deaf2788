//===- DipoleRun.h - A dipole run in progress -------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_DIPOLES_DIPOLERUN_H
#define TILE_LIB_UNIVERSE_DIPOLES_DIPOLERUN_H

#include "Engine/Engine.h"
#include "Results.h"
#include "tile/Universe/Random.h"

namespace tile::universe::dipoles {

/// Everything that a dipole run holds between two sweeps.
class DipoleRun {
public:
  DipoleRun(const Setting &setting, Engine &engine);

  /// Starts from the setting, or from what `save` wrote.
  llvm::Error prepare();
  llvm::Error restore(ArrayReader &arrays);

  /// Adds the whole state, which must stay as it is until written.
  void save(NpzWriter &arrays) const;

  int64_t getSweep() const { return sweep; }
  bool isFinished() const { return sweep == setting.member.config.sweeps; }
  llvm::Error runSweep();

  /// The results refer to this run, which must be finished.
  Results getResults() const;

private:
  llvm::Error startLateHalf();
  llvm::Error checkCurrents() const;

  const Setting &setting;
  Engine &engine;
  int64_t sweep = 0;
  Pcg64 generator;
  Totals totals{};
  Samples samples;
  /// Each seam's current before the late sweeps. The other counts restart then.
  std::vector<int32_t> earlyCurrents;
  /// Copies of two fields, as of the latest sample.
  std::vector<int8_t> loads;
  std::vector<int32_t> currents;
};

} // namespace tile::universe::dipoles

#endif // TILE_LIB_UNIVERSE_DIPOLES_DIPOLERUN_H
