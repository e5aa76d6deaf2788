//===- StepCalls.h - The calls of fills, sums and casts ---------*- C++ -*-===//

#ifndef TILE_PLANNER_STEPCALLS_H
#define TILE_PLANNER_STEPCALLS_H

#include "tile/Planner/KernelLibrary.h"

namespace tile::planner {

/// Buffers are sized in units of this many bytes.
constexpr int64_t kBufferUnit = 8;

/// Names a second scratch buffer, for data that should lie apart from the
/// first.
constexpr int kSpareBuffer = kScratchBuffer - 1;

/// Whether a buffer is small enough for placement to find it a bank of a
/// kernel's choice, even when memory is tight. Kernels leave parameters alone.
bool isEasyToPlace(int64_t bytes);

/// One loop over all the `elements` of a buffer.
Walk getFlatWalk(ScalarType type, int buffer, int64_t elements);

/// Copies buffer 1 to buffer 0.
Calls getCopyCalls(KernelLibrary &library, int64_t bytes,
                   bool isSourceParameter);

/// Casts buffer 1 from F16 to FP8 in buffer 0.
Calls getQuantizeCalls(KernelLibrary &library, int64_t elements, int fp8Scale,
                       bool isSourceParameter = false);

} // namespace tile::planner

#endif // TILE_PLANNER_STEPCALLS_H
