//===- Halves.h - F16 with infinities, on hardware without them -*- C++ -*-===//
//
// The hardware compares and moves F16 infinities, but its arithmetic and its
// conversions read them as NaN, and saturate where they should make one.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_HALVES_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_HALVES_H

#include "Term.h"

namespace tile::worker::legalize {

/// Converts F16 to F32 or back. With `ninf`, it is the hardware's conversion.
Term convert(Term x, bool ninf = true);

/// Turns infinities into the largest finite values. A NaN gives anything.
Term clampToFinite(Term x);

/// Whether `op` rounds to F16, and so is where an overflow would happen.
bool roundsToHalf(mlir::Operation *op);

/// Whether such an op overflows on finite operands: to either side, or only
/// `upwards`.
Term overflows(mlir::ImplicitLocOpBuilder &builder, mlir::Operation *op,
               bool upwards);

} // namespace tile::worker::legalize

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_HALVES_H
