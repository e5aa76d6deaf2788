//===- MidOps.h - The mid dialect's ops -------------------------*- C++ -*-===//

#ifndef TILE_DIALECT_MID_IR_MIDOPS_H
#define TILE_DIALECT_MID_IR_MIDOPS_H

#include "tile/Dialect/Mid/IR/MidAttributes.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "tile/Dialect/Mid/IR/MidOps.h.inc"

#endif // TILE_DIALECT_MID_IR_MIDOPS_H
