//===- CopyLoop.h - The supervisor's copy, all at once ----------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_COPYLOOP_H
#define TILE_LIB_SIMULATOR_PROCESSOR_COPYLOOP_H

#include "Decoder.h"

namespace tile::processor {

/// Follows a taken `brnzdec` of the supervisor. If that closes a loop of one
/// `ld32step` and one `st32step` which copies words, runs all trips but the
/// last, unless one might break a rule or end after `deadline`.
void copyInClosedForm(Tile &tile, Decoder &decoder, const Issue &branch,
                      int64_t deadline);

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_COPYLOOP_H
