//===- NestLowering.h - Writes out the loops of a mid.nest ------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_MIDTOVECTOR_NESTLOWERING_H
#define TILE_LIB_CONVERSION_MIDTOVECTOR_NESTLOWERING_H

#include "Hoisting.h"

namespace tile {

/// Builds, in front of `nest`, the ops that do its work.
void lowerNest(mid::NestOp nest, const Hoisting &hoisting);

} // namespace tile

#endif // TILE_LIB_CONVERSION_MIDTOVECTOR_NESTLOWERING_H
