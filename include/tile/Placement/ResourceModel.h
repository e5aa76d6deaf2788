//===- ResourceModel.h - Cycles without scheduling --------------*- C++ -*-===//

#ifndef TILE_PLACEMENT_RESOURCEMODEL_H
#define TILE_PLACEMENT_RESOURCEMODEL_H

#include "tile/Placement/Program.h"

namespace tile {

/// What a phase asks of the tiles' lanes, receivers and SRAM elements.
struct PhaseLoad {
  /// The cycles for which the busiest of them is in use.
  int64_t bottleneck = 0;
  /// The mean load of the lanes and receivers, each weighted by its load.
  double pressure = 0;
  /// No mapping can bring the bottleneck below this.
  int64_t floor = 0;
};

/// The lowest load of the placed phase `step` under `mapping`, among sending
/// nothing paired, pairing the transfers that go to whole pairs, and also
/// sending other multicasts twice: paired to their pairs, and to the rest.
PhaseLoad getPhaseLoad(const Program &program, const Program::Step &step,
                       const TileMapping &mapping);

/// The horizon that a phase with this load is expected to have.
int64_t getExpectedHorizon(PhaseLoad load);

/// The cycles of one call, given each phase's summary by step. Tiles compute
/// independently, meet at each phase and leave it together.
int64_t getCycles(const Program &program, ArrayRef<PhaseSummary> summaries,
                  unsigned entry = 0);

/// Their geometric mean over the entry points, by which programs are compared:
/// a share of a short entry's cycles counts as much as one of a long entry's.
int64_t getMeanCycles(const Program &program, ArrayRef<PhaseSummary> summaries);

/// That of a placed program, with expected horizons.
int64_t getModelledCycles(const Program &program);

} // namespace tile

#endif // TILE_PLACEMENT_RESOURCEMODEL_H
