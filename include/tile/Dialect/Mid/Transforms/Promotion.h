//===- Promotion.h - Floats that no instruction knows -----------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_PROMOTION_H
#define TILE_DIALECT_MID_TRANSFORMS_PROMOTION_H

#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/Promotion.h.inc"

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_PROMOTION_H
