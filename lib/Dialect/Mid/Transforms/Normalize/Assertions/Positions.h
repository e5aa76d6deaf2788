//===- Positions.h - Conditions that depend on no data ----------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ASSERTIONS_POSITIONS_H
#define TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ASSERTIONS_POSITIONS_H

#include "mlir/IR/Value.h"

#include <optional>

namespace tile::mid {

/// Whether all of `conditions` are true, if they follow from positions and
/// numbers alone.
std::optional<bool> holdsAtAllPositions(mlir::Value conditions);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_TRANSFORMS_NORMALIZE_ASSERTIONS_POSITIONS_H
