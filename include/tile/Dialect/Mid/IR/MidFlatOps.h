//===- MidFlatOps.h - Ops of a model being imported -------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDFLATOPS_H
#define TILE_DIALECT_MID_IR_MIDFLATOPS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidFlatOps.h.inc"

#endif // TILE_DIALECT_MID_IR_MIDFLATOPS_H
