//===- ViewedLayouts.h - The same bytes under another shape -----*- C++ -*-===//

#ifndef TILE_PLANNER_VIEWEDLAYOUTS_H
#define TILE_PLANNER_VIEWEDLAYOUTS_H

#include "tile/Target/Layout/Layout.h"
#include "tile/Target/Layout/View.h"

namespace tile::planner {

/// The layout of a reshaped tensor that leaves each element on its tile, if
/// the shards are boxes in that `shape` too. A caller must verify it.
std::optional<Layout> reshapeLayout(const Layout &layout,
                                    ArrayRef<int64_t> shape);

/// The same for the source of `view`, whose result has the `layout`. The view
/// may reshape, and then swap its last two dimensions.
std::optional<Layout> pullBack(const Layout &layout, const View &view);

} // namespace tile::planner

#endif // TILE_PLANNER_VIEWEDLAYOUTS_H
