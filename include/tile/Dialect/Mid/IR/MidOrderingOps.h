//===- MidOrderingOps.h - Scans, scatters and sorts -------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDORDERINGOPS_H
#define TILE_DIALECT_MID_IR_MIDORDERINGOPS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidOrderingOps.h.inc"

#endif // TILE_DIALECT_MID_IR_MIDORDERINGOPS_H
