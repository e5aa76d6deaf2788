//===- AmpKernels.h - Matrix products on the AMP unit -----------*- C++ -*-===//

#ifndef TILE_DIALECT_WORKER_TRANSFORMS_AMPKERNELS_H
#define TILE_DIALECT_WORKER_TRANSFORMS_AMPKERNELS_H

#include "tile/Dialect/Worker/IR/WorkerOps.h"
#include "tile/Target/Layout/ScalarType.h"
#include "tile/Target/Layout/Taps.h"

namespace tile::worker {

/// How the left operand of a GEMM is stored.
enum class LeftOrder : uint8_t {
  /// In left order, at the grain of its type.
  Grains,
  /// In left order, at half that grain. Only for FP8.
  HalfGrains,
  RowMajor,
  /// As a convolution reads it.
  Taps
};

/// All that a GEMM's code depends on.
struct GemmKind {
  /// Of the operands: F8, F16 or F32.
  ScalarType type;
  /// Of the result: F16 for F8, F32 for F32, and either for F16.
  ScalarType sumType;
  LeftOrder leftOrder = LeftOrder::Grains;
  /// The panels in a row of the result, if that is row-major. Otherwise 1.
  int resultPanels = 1;
  /// The weights lie in interleaved memory, and load twice as fast.
  bool interleaved = false;
  /// For FP8: the scale of both operands.
  int fp8Scale = 0;
  /// For F16 sums: they start from a row of 16-byte-aligned numbers.
  bool hasBias = false;
  /// For F16 sums: an overflow fails the call, which costs each panel two
  /// slots.
  bool checksOverflow = false;
  /// For a convolution: the panels that each plane has, and whether there are
  /// several planes.
  int numTaps = 0;
  bool hasPlanes = false;
  /// There are fewer rows than workers.
  bool hasFewRows = false;
  /// The way back through a row-major left operand is too long for strides.
  bool hasLongJump = false;
  /// Up to three panels of the inner dimension are written out. More come in
  /// pairs, so 4 stands for any even number and 5 for any odd one.
  int panels = 1;

  auto operator<=>(const GemmKind &) const = default;
};

/// `inner` is a multiple of the grain, and `columns` of 16.
struct GemmSizes {
  int64_t rows, inner, columns;
  std::optional<Taps> taps;
};

/// `kind` with its last five fields set for `sizes`.
GemmKind specialize(GemmKind kind, GemmSizes sizes);

/// result <- left, weights and perhaps a bias, as instructions on virtual
/// registers. The weights are in weight order at the grain of the type, and the
/// result is in left order at a grain of 16, or row-major.
KernelOp createGemmKernel(mlir::OpBuilder &builder, mlir::Location location,
                          GemmKind kind);

/// Whether the steps through the operands fit their instructions.
bool fitsStrides(GemmKind kind, GemmSizes sizes);

WorkTable getGemmWork(GemmKind kind, GemmSizes sizes);

} // namespace tile::worker

#endif // TILE_DIALECT_WORKER_TRANSFORMS_AMPKERNELS_H
