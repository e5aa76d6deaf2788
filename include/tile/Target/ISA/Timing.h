//===- Timing.h - Cycles of the tile processor ------------------*- C++ -*-===//
//
// The supervisor issues once a cycle, in the slots that no active worker owns.
// Each constant counts from one issue to the earliest next one.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_ISA_TIMING_H
#define TILE_TARGET_ISA_TIMING_H

namespace tile::ipu {

/// One turn of all six slots. Worker n owns the cycles t with t % 6 == n.
constexpr int kRoundCycles = 6;
/// A supervisor that reads a register sooner after its write loses a round.
constexpr int kResultCycles = kRoundCycles;
/// A supervisor's taken branch or call.
constexpr int kBranchCycles = kRoundCycles;
/// A supervisor's `get` or `put`.
constexpr int kCsrCycles = 7;
/// From `run` or `runall` to the first worker's first instruction.
constexpr int kLaunchCycles = 6;
/// From a worker's exit until the supervisor has its slot back.
constexpr int kReleaseCycles = 6;
/// A `sync` that passes.
constexpr int kSyncCycles = 7;

} // namespace tile::ipu

#endif // TILE_TARGET_ISA_TIMING_H
