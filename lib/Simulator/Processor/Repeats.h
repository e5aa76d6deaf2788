//===- Repeats.h - Short cuts through rpt loops -----------------*- C++ -*-===//
//
// Both functions take workers that have just issued, the last of them in the
// tile's current cycle, and that are now at the top of a body. They do nothing
// unless the outcome is that of issuing slot by slot, and ends before
// `deadline`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_REPEATS_H
#define TILE_LIB_SIMULATOR_PROCESSOR_REPEATS_H

#include "Decoder.h"

namespace tile::processor {

/// If all active workers are at the top of the same body, runs the trips that
/// they have in common, fetching each bundle once. The tile's time moves to the
/// last slot used, which is that of `last`.
void repeatInStep(Context &last, Decoder &decoder, int64_t deadline);

/// Skips all the trips, if they only advance pointers by fixed amounts and
/// provably keep the address rules. For Mode::TimingOnly.
void repeatInClosedForm(Team team, Decoder &decoder, int64_t deadline);

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_REPEATS_H
