//===- Splitting.h - Multicasts to whoever is free --------------*- C++ -*-===//

#ifndef TILE_LIB_SCHEDULER_SPLITTING_H
#define TILE_LIB_SCHEDULER_SPLITTING_H

#include "Timeline.h"

namespace tile::scheduler {

/// Places every job on `timeline`, sending a multicast as often as it takes for
/// no busy receiver to wait for the others.
/// Tiles wait only as long as they can still finish at `aim`. Gives up if the
/// horizon would exceed `limit`.
bool placeBySplitting(const JobList &list, int64_t aim, int32_t limit,
                      Timeline &timeline);

} // namespace tile::scheduler

#endif // TILE_LIB_SCHEDULER_SPLITTING_H
