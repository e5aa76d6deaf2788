//===- C600Ops.h - The c600 dialect and its ops -----------------*- C++ -*-===//

#ifndef TILE_DIALECT_C600_IR_C600OPS_H
#define TILE_DIALECT_C600_IR_C600OPS_H

#include "tile/Dialect/C600/IR/Tables.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"

#include "tile/Dialect/C600/IR/C600Dialect.h.inc"
#include "tile/Dialect/C600/IR/C600Enums.h.inc"

#define GET_OP_CLASSES
#include "tile/Dialect/C600/IR/C600Ops.h.inc"

#endif // TILE_DIALECT_C600_IR_C600OPS_H
