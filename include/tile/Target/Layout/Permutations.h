//===- Permutations.h - Orders that can be undone ---------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_PERMUTATIONS_H
#define TILE_TARGET_LAYOUT_PERMUTATIONS_H

#include "tile/Target/Layout/View.h"

namespace tile {

/// The positions that undo `order`, if that is a permutation.
std::optional<Strides> invert(const Strides &order);

/// The view that gives back the source of `view`, if that holds each element
/// once, in any order and amid any padding.
std::optional<View> invert(const View &view);

} // namespace tile

#endif // TILE_TARGET_LAYOUT_PERMUTATIONS_H
