//===- DigitOrder.h - Transpositions, as strides ----------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_DIGITORDER_H
#define TILE_TARGET_LAYOUT_DIGITORDER_H

#include "tile/Target/Layout/View.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace tile {

/// The transposition of a tensor of the shape `access.extents` after which
/// `access` has its largest strides first.
inline Strides sortDigits(const Strides &access) {
  auto digits = llvm::to_vector(llvm::seq(access.extents.size()));
  llvm::stable_sort(digits, [&](size_t first, size_t second) {
    return access.strides[first] > access.strides[second];
  });
  Index places = access.getBoundaries();
  Strides order;
  for (size_t digit : digits)
    order.append(access.extents[digit], places[digit]);
  return order;
}

/// The transposition that undoes `order`.
inline Strides invertOrder(const Strides &order) { return sortDigits(order); }

} // namespace tile

#endif // TILE_TARGET_LAYOUT_DIGITORDER_H
