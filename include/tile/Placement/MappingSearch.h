//===- MappingSearch.h - Looks for a better tile mapping --------*- C++ -*-===//

#ifndef TILE_PLACEMENT_MAPPINGSEARCH_H
#define TILE_PLACEMENT_MAPPINGSEARCH_H

#include "tile/Placement/Program.h"

#include <optional>

namespace tile {

/// Mappings that make neighbours of the tiles that the heaviest multicasts
/// reach. A multicast's receivers are a layout's replicas, so their stride and
/// count give a transpose within groups and one across the device.
std::vector<TileMapping> getCandidateMappings(const Program &program);

/// The candidate with the lowest bottlenecks, and then the lowest pressure, if
/// it beats the placed program's own mapping by enough to be worth exact
/// schedules.
std::optional<TileMapping> searchMapping(const Program &program);

/// The first `count` candidates in that order, whether or not they beat it.
std::vector<TileMapping> getBestMappings(const Program &program, size_t count);

} // namespace tile

#endif // TILE_PLACEMENT_MAPPINGSEARCH_H
