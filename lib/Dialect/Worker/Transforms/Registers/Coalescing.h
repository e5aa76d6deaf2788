//===- Coalescing.h - Ties values together, or copies them ------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_COALESCING_H
#define TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_COALESCING_H

#include "Liveness.h"

namespace tile::worker {

/// Forms the groups of values that must share registers. If some cannot, it
/// adds copies instead and returns nothing, and `liveness` is out of date.
std::optional<RegisterGroups> coalesce(const Liveness &liveness);

} // namespace tile::worker

#endif // TILE_LIB_DIALECT_WORKER_TRANSFORMS_REGISTERS_COALESCING_H
