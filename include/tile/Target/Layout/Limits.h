//===- Limits.h - Bounds on the numbers in a program ------------*- C++ -*-===//
//
// Whatever reads a program checks these, so that no later arithmetic overflows.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_TARGET_LAYOUT_LIMITS_H
#define TILE_TARGET_LAYOUT_LIMITS_H

#include "tile/Target/Layout/View.h"

#include "llvm/Support/Error.h"

namespace tile {

/// The most elements in a tensor, and the largest index in a view.
constexpr int64_t kMaxElements = int64_t{1} << 40;

/// The most elements in a shard, padding included: far beyond SRAM.
constexpr int64_t kMaxShardElements = int64_t{1} << 30;

/// The most that a tensor may put on one tile and still be lowered, which takes
/// time in step with its size. Placement explains any smaller excess.
constexpr int64_t kMaxPieceBytes = int64_t{1} << 23;

/// The most iterations that one supervisor instruction can load.
constexpr int64_t kMaxRepeatCount = (1 << 20) - 1;

/// The longest that one exchange row may last.
constexpr int32_t kMaxRowCycles = 1 << 30;

/// Whether `shape` has from 1 to kMaxElements elements.
bool isValidShape(ArrayRef<int64_t> shape);

/// The view of `source` through `steps`, if they apply and keep to the bounds.
llvm::Expected<View> getCheckedView(ArrayRef<int64_t> source,
                                    ArrayRef<ViewStep> steps);

} // namespace tile

#endif // TILE_TARGET_LAYOUT_LIMITS_H
