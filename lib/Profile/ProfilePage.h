//===- ProfilePage.h - The data of a profile's page -------------*- C++ -*-===//

#ifndef TILE_LIB_PROFILE_PROFILEPAGE_H
#define TILE_LIB_PROFILE_PROFILEPAGE_H

#include "Recording.h"

#include "tile/Support/Page/Page.h"

namespace tile::profile {

/// The page of a recording, with repeats folded. Beyond `limit` steps it shows
/// less detail, and says so; its totals stay exact. web/profile/model.js
/// describes the data.
Page makePage(const Recording &recording, int64_t limit);

} // namespace tile::profile

#endif // TILE_LIB_PROFILE_PROFILEPAGE_H
