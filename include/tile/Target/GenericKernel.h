//===- GenericKernel.h - Loops around a scalar body -------------*- C++ -*-===//

#ifndef TILE_TARGET_GENERICKERNEL_H
#define TILE_TARGET_GENERICKERNEL_H

#include "tile/Target/ScalarBody.h"
#include "tile/Target/Shape.h"

namespace tile {

/// How the loops walk over one buffer. Everything counts elements.
struct GenericOperand {
  ScalarType type = ScalarType::F16;
  /// One per loop, parallel loops first. They may be zero or negative, but the
  /// output's are zero for exactly the reduction loops.
  Index strides;
  /// The current element when all indices are 0.
  int64_t offset = 0;
  /// The size of an operand that is gathered from; otherwise 0.
  int64_t size = 0;

  std::strong_ordering operator<=>(const GenericOperand &) const = default;
};

/// The kernel for work that no tuned kernel does; `Kernel::generic` wraps it.
/// For each point of the parallel loops, it runs the body over the reduction
/// loops in order, and stores the body's result in operand 0. An input that is
/// walked exactly as the output is may be the same buffer.
struct GenericKernel {
  /// The extents of the loops, outermost first.
  Shape parallel;
  Shape reduction;
  /// The output, then the inputs.
  SmallVector<GenericOperand, 3> operands;
  int numScalars = 0;
  ScalarBody body;

  std::strong_ordering operator<=>(const GenericKernel &) const = default;
};

/// Runs a kernel without scalars on buffers in the host's memory, of any size.
void runOnHost(const GenericKernel &kernel, ArrayRef<uint8_t *> buffers);

} // namespace tile

#endif // TILE_TARGET_GENERICKERNEL_H
