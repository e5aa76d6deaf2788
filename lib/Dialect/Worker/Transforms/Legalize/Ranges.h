//===- Ranges.h - What values a result can take -----------------*- C++ -*-===//
//
// These look a few ops back from a value, and so stay right while the IR is
// being rewritten, as the state of a dataflow solver would not.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_RANGES_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_RANGES_H

#include "mlir/Interfaces/InferIntRangeInterface.h"

namespace tile::worker::legalize {

/// The range of an integer, or of all lanes of a vector.
mlir::ConstantIntRanges getRange(mlir::Value value);

/// The bits that an integer needs, as unsigned or as signed.
unsigned countUnsignedBits(mlir::Value value);
unsigned countSignedBits(mlir::Value value);

/// Whether a float is never infinite. It may be NaN.
bool isNeverInfinite(mlir::Value value);

/// A bound on the magnitude of the float that `op` gives, before it is rounded.
double boundResult(mlir::Operation *op);

/// The bits of memory that each lane of a load or store takes.
unsigned getBitsPerLane(mlir::Type type, unsigned bytes);

} // namespace tile::worker::legalize

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_RANGES_H
