//===- ModelPasses.h - Passes on mid before planning ------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_MODELPASSES_H
#define TILE_DIALECT_MID_TRANSFORMS_MODELPASSES_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/ModelPasses.h.inc"

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_MODELPASSES_H
