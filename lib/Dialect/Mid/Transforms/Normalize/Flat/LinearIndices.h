//===- LinearIndices.h - Indices that only look irregular -------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_FLAT_LINEARINDICES_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_FLAT_LINEARINDICES_H

#include "tile/Dialect/Mid/IR/Elements.h"

namespace tile::mid {

/// The values of `indices`, if they follow from iotas and numbers alone and
/// turn out to be linear. This runs the arithmetic, so the steps on the way
/// need not be linear, or integers: upsampling has `floor(i * 0.5)`.
std::optional<Strides> evaluateLinearIndices(const Elements &indices);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_FLAT_LINEARINDICES_H
