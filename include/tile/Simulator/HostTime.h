//===- HostTime.h - How long a card and its host would take -----*- C++ -*-===//
//
// Estimates from the peer's measurements; docs/machine.md gives their basis.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SIMULATOR_HOSTTIME_H
#define TILE_SIMULATOR_HOSTTIME_H

#include "tile/Target/Machine/Machine.h"

namespace tile {

/// The host's part of a call that takes `steps` and moves `bytes`.
constexpr double estimateHostSeconds(int64_t steps, int64_t bytes) {
  constexpr double kStepSeconds = 155e-6;
  // What the steps leave of a measured upload is put down to its bytes.
  constexpr double kUploadSeconds = 116e-3, kUploadBytes = 453'752'832;
  constexpr int kUploadSteps = 152;
  constexpr double kByteSeconds =
      (kUploadSeconds - kUploadSteps * kStepSeconds) / kUploadBytes;
  return steps * kStepSeconds + bytes * kByteSeconds;
}

/// The whole call, since transfers never overlap computation.
constexpr double estimateCallSeconds(int64_t cycles, int64_t steps,
                                     int64_t bytes) {
  constexpr double kCardCyclesPerSimulatedCycle = 1.063;
  return cycles * kCardCyclesPerSimulatedCycle / kClockHertz +
         estimateHostSeconds(steps, bytes);
}

} // namespace tile

#endif // TILE_SIMULATOR_HOSTTIME_H
