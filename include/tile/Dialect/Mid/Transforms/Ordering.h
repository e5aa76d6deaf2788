//===- Ordering.h - Expanding scans, scatters and sorts ---------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_ORDERING_H
#define TILE_DIALECT_MID_TRANSFORMS_ORDERING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/Ordering.h.inc"

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_ORDERING_H
