//===- Stages.h - The steps of legalisation that change types ---*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_STAGES_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_STAGES_H

#include "mlir/IR/Operation.h"

namespace tile::worker::legalize {

/// Whether `type` is f64, bf16 or a kind of FP8, or a vector of those.
bool isEmulated(mlir::Type type);

/// Replaces the arithmetic on those types by that on integers and F32.
void emulateFloats(mlir::Operation *root);

/// Moves to F32 the F16 ops that the hardware lacks, or that may meet an
/// infinity. Conversions that cannot meet one are marked `ninf`.
void promoteHalves(mlir::Operation *root);

/// Adds a worker.fault for what each kernel checks in the values that it
/// stores.
void insertChecks(mlir::Operation *root);

/// Builds the other conversions, sums and products of F16 from the hardware's.
void expandHalves(mlir::Operation *root);

/// Holds an i8 or i16 in the low bits of an i32, and an i64 in two. On an i64
/// it takes bitwise ops, addi, subi, muli, absi, cmpi, minsi, maxsi and shifts
/// by less than 64. On an i8 or i16 it takes the first four.
mlir::LogicalResult splitIntegers(mlir::Operation *root);

/// Folds, with what the ranges of integers tell, and erases what is dead.
void simplify(mlir::Operation *root);

} // namespace tile::worker::legalize

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_LEGALIZE_STAGES_H
