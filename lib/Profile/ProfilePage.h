//===- ProfilePage.h - The data of a profile's page -------------*- C++ -*-===//

#ifndef TILE_LIB_PROFILE_PROFILEPAGE_H
#define TILE_LIB_PROFILE_PROFILEPAGE_H

#include "Recording.h"

#include "tile/Simulator/CardCall.h"
#include "tile/Support/Page/Page.h"

namespace tile::profile {

/// The page of a recording, with repeats folded. Beyond `limit` steps it shows
/// less detail, and says so; its totals stay exact. web/profile/model.js
/// describes the data.
Page makePage(const Recording &recording, int64_t limit);

/// Adds the memory of each card that had a part in the recording, in order.
/// web/profile/cards.js reads it.
void addCards(Page &page, ArrayRef<CardCall> calls);

} // namespace tile::profile

#endif // TILE_LIB_PROFILE_PROFILEPAGE_H
