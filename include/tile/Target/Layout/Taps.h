//===- Taps.h - Where a convolution's kernel reads --------------*- C++ -*-===//

#ifndef TILE_TARGET_LAYOUT_TAPS_H
#define TILE_TARGET_LAYOUT_TAPS_H

#include "tile/Support/LLVM.h"

#include <cstdint>

namespace tile {

/// The left operand of a product whose rows overlap. It lies in *planes*, each
/// of which has one panel of every row at each of the `offsets`. All numbers
/// count bytes, and are multiples of 8.
struct Taps {
  /// From where the row begins. The first is 0.
  ArrayRef<int64_t> offsets;
  /// From one row to the next, and from one plane to the next.
  int64_t rowStep, planeStep;
};

} // namespace tile

#endif // TILE_TARGET_LAYOUT_TAPS_H
