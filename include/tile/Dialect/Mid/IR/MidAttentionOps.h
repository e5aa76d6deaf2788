//===- MidAttentionOps.h - Attention, whole and planned ---------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDATTENTIONOPS_H
#define TILE_DIALECT_MID_IR_MIDATTENTIONOPS_H

#include "tile/Dialect/Mid/IR/MidOps.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidAttentionOps.h.inc"

#endif // TILE_DIALECT_MID_IR_MIDATTENTIONOPS_H
