//===- C600Ops.h - The c600 dialect and its ops -----------------*- C++ -*-===//

#ifndef TILE_DIALECT_C600_IR_C600OPS_H
#define TILE_DIALECT_C600_IR_C600OPS_H

#include "tile/Dialect/C600/IR/Tables.h"
#include "tile/Target/ISA/AmpFlags.h"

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

namespace tile::c600 {

/// The flags that the linked code of `module` has.
ipu::AmpFlags getAmpFlags(mlir::ModuleOp module);
/// Says that it has these now.
void recordAmpFlags(mlir::ModuleOp module, const ipu::AmpFlags &flags);

} // namespace tile::c600

#endif // TILE_DIALECT_C600_IR_C600OPS_H
