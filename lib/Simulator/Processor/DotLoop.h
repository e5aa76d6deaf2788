//===- DotLoop.h - The loop of a dot product, all at once -------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_DOTLOOP_H
#define TILE_LIB_SIMULATOR_PROCESSOR_DOTLOOP_H

#include "Decoder.h"

namespace tile::processor {

/// Executes `body` as often as the member of `team` with the fewest trips left,
/// if it is one `ld2x64pace` of adjacent words with an `f16v4cmac` of the two
/// before, and can break no rule. Otherwise it does nothing, and gives false.
bool runDotLoop(Team team, const Issue &body);

/// The trips of their `rpt` that all members have left.
uint32_t countCommonTrips(Team team);

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_DOTLOOP_H
