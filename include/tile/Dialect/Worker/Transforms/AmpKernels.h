//===- AmpKernels.h - Matrix products on the AMP unit -----------*- C++ -*-===//

#ifndef TILE_DIALECT_WORKER_TRANSFORMS_AMPKERNELS_H
#define TILE_DIALECT_WORKER_TRANSFORMS_AMPKERNELS_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Target/Layout/ScalarType.h"

namespace tile::worker {

struct GemmKind {
  /// Of the operands: F8, F16 or F32.
  ScalarType type;
  /// Of the result: F16 for F8, F32 for F32, and either for F16.
  ScalarType sumType;
  /// The weights lie in interleaved memory, and load twice as fast.
  bool interleaved = false;
  /// For FP8: the scale of both operands.
  int fp8Scale = 0;
  /// There may be fewer rows than workers, which costs each panel a slot.
  bool hasFewRows = false;
  /// For F16 sums: an overflow fails the call, which costs each panel two
  /// slots.
  bool checksOverflow = false;

  auto operator<=>(const GemmKind &) const = default;
};

/// result <- left, weights, as instructions on virtual registers. The left
/// operand is in left order and the weights are in weight order, at the grain
/// of the type. The result is in left order at a grain of 16.
KernelOp createGemmKernel(mlir::OpBuilder &builder, mlir::Location location,
                          GemmKind kind);

/// `inner` is a multiple of the grain, and `columns` of 16.
WorkTable getGemmWork(GemmKind kind, int64_t rows, int64_t inner,
                      int64_t columns);

} // namespace tile::worker

#endif // TILE_DIALECT_WORKER_TRANSFORMS_AMPKERNELS_H
