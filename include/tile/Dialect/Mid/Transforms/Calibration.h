//===- Calibration.h - Chooses FP8 products and scales ----------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_TRANSFORMS_CALIBRATION_H
#define TILE_DIALECT_MID_TRANSFORMS_CALIBRATION_H

#include "mlir/Pass/Pass.h"

namespace tile::mid {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/Mid/Transforms/Calibration.h.inc"

} // namespace tile::mid

#endif // TILE_DIALECT_MID_TRANSFORMS_CALIBRATION_H
