//===- Narrowing.h - Chooses between F16 and F32 ----------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_NARROWING_H
#define TILE_DIALECT_MID_TRANSFORMS_NARROWING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/Narrowing.h.inc"

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_NARROWING_H
