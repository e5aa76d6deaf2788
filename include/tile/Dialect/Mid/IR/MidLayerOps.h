//===- MidLayerOps.h - RMS norms and joint GEMMs ----------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDLAYEROPS_H
#define TILE_DIALECT_MID_IR_MIDLAYEROPS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidLayerOps.h.inc"

#endif // TILE_DIALECT_MID_IR_MIDLAYEROPS_H
