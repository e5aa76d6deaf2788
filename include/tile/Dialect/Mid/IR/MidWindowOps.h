//===- MidWindowOps.h - Convolution and pooling -----------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDWINDOWOPS_H
#define TILE_DIALECT_MID_IR_MIDWINDOWOPS_H

#include "tile/Dialect/Mid/IR/MidOps.h"
#include "tile/Target/Layout/Window.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidWindowOps.h.inc"

#endif // TILE_DIALECT_MID_IR_MIDWINDOWOPS_H
