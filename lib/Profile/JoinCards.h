//===- JoinCards.h - The cards of a pipeline on one time axis ---*- C++ -*-===//

#ifndef TILE_LIB_PROFILE_JOINCARDS_H
#define TILE_LIB_PROFILE_JOINCARDS_H

#include "tile/Simulator/CardCall.h"

namespace tile::profile {

/// The calls as if one card had made them in turn. Of that card's package,
/// `joined` gets only what names its steps: no card has such a memory map.
CardCall joinCards(ArrayRef<CardCall> calls, Package &joined);

} // namespace tile::profile

#endif // TILE_LIB_PROFILE_JOINCARDS_H
