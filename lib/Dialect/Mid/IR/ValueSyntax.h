//===- ValueSyntax.h - A value that may be elided ---------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_IR_VALUESYNTAX_H
#define TILE_LIB_DIALECT_MID_IR_VALUESYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace tile::mid {

/// Prints `= value`, or `: type` if there is none.
void printConstantValue(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                        mlir::ElementsAttr value, mlir::Type type);
mlir::ParseResult parseConstantValue(mlir::OpAsmParser &parser,
                                     mlir::ElementsAttr &value,
                                     mlir::Type &type);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_IR_VALUESYNTAX_H
