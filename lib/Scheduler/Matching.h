//===- Matching.h - Keeping the busiest tiles busy, by matching -*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_MATCHING_H
#define TILE_LIB_SCHEDULER_MATCHING_H

#include "Channels.h"
#include "Timeline.h"

namespace tile::scheduler {

/// Places every job on `timeline`, in the order that would be best on an ideal
/// fabric without routes, controls or elements. There must be no dependencies.
/// Gives up if the horizon would exceed `limit`, or if the search takes long.
bool placeByMatching(const JobList &list, const ChannelList &layout,
                     int32_t limit, Timeline &timeline);

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_MATCHING_H
