//===- Kernels.h - What each kernel of version 1001 computes ----*- C++ -*-===//
//
// Each kernel's comment gives its operands in order, as `output <- inputs`.
// They are row-major F16 unless it says otherwise. Arithmetic is in F32,
// because those kernels kept the infinities of F16, as the tile's instructions
// do not.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_UPGRADE_KERNELS_H
#define TILE_LIB_UPGRADE_KERNELS_H

#include "CallWriter.h"

namespace tile::upgrade {

struct Meaning {
  llvm::StringLiteral name;
  void (*write)(CallWriter &writer);
};

ArrayRef<Meaning> getCopies();
ArrayRef<Meaning> getElementwiseKernels();
ArrayRef<Meaning> getProducts();
ArrayRef<Meaning> getRowKernels();
ArrayRef<Meaning> getGenericKernels();

/// The output of a kernel whose name ends in its type. FP8 has a scale, and may
/// be in left order.
Array getOutputMatrix(CallWriter &writer, ScalarType type, int64_t rows,
                      int64_t width);

/// How many of a call's registers are addresses, at most. Scalars follow them.
size_t countOperands(const NamedKernel &kernel);

} // namespace tile::upgrade

#endif // TILE_LIB_UPGRADE_KERNELS_H
