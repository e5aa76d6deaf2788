//===- OPHOps.h - The oph dialect and its ops -------------------*- C++ -*-===//

#ifndef TILE_DIALECT_OPH_IR_OPHOPS_H
#define TILE_DIALECT_OPH_IR_OPHOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "tile/Dialect/OPH/IR/OPHDialect.h.inc"
#include "tile/Dialect/OPH/IR/OPHEnums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "tile/Dialect/OPH/IR/OPHTypes.h.inc"
#define GET_OP_CLASSES
#include "tile/Dialect/OPH/IR/OPHOps.h.inc"

namespace tile::oph {

/// Returns the field that `op` reads, writes, adds to or journals by, or null.
FieldOp getAccessedField(mlir::Operation *op);

/// Returns the `if` operand of a write, tally or emit, or null.
mlir::Value getCondition(mlir::Operation *op);

/// Returns the only layer of `law`, or reports that it has none or several.
mlir::FailureOr<LayerOp> getFusedLayer(mlir::ModuleOp law);

} // namespace tile::oph

#endif // TILE_DIALECT_OPH_IR_OPHOPS_H
