//===- Scheduler.h - Who issues in each cycle -------------------*- C++ -*-===//

#ifndef TILE_LIB_SIMULATOR_PROCESSOR_SCHEDULER_H
#define TILE_LIB_SIMULATOR_PROCESSOR_SCHEDULER_H

#include "State.h"

namespace tile::processor {

/// Processor::run. In every mode the contexts take turns as on the tile, so
/// even code whose workers race has one result.
Stop schedule(Tile &tile, std::optional<uint32_t> returnAddress, int64_t limit);

} // namespace tile::processor

#endif // TILE_LIB_SIMULATOR_PROCESSOR_SCHEDULER_H
