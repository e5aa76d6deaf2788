//===- FloatFormats.h - Arrays of narrow floats -----------------*- C++ -*-===//
//
// Conversions between F32 and the other float types. They round to nearest
// even, need no alignment, and give the same bits on every CPU.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_LAYOUT_FLOATFORMATS_H
#define TILE_TARGET_LAYOUT_FLOATFORMATS_H

#include "tile/Target/Layout/ScalarType.h"

namespace tile {

constexpr float kLargestF16 = 65504;
/// A number this low is taken for a mask's stand-in for -inf: -1e9, also as
/// bf16 rounds it.
constexpr double kHighestMask = -0.99e9;
constexpr float kLargestF8 = 240;

/// Fills `values` from as many elements of the float `type`. Elements of the
/// card's F8 are multiplied by 2^fp8Scale.
void decodeFloats(ScalarType type, const uint8_t *elements,
                  MutableArrayRef<float> values, int fp8Scale = 0);

/// The inverse of `decodeFloats`. The card's F8 saturates, and the number of
/// values that did is returned. The other types overflow to infinity, or to NaN
/// if they have none.
int64_t encodeFloats(ScalarType type, ArrayRef<float> values, uint8_t *elements,
                     int fp8Scale = 0);

/// Encodes `values` and decodes them again.
int64_t roundFloats(ScalarType type, MutableArrayRef<float> values);
float roundFloat(ScalarType type, float value);

/// The F32 whose encoding in `type` is `value`, rounded only once.
float narrowFor(ScalarType type, double value);

} // namespace tile

#endif // TILE_TARGET_LAYOUT_FLOATFORMATS_H
