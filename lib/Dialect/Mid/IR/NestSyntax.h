//===- NestSyntax.h - The custom syntax of mid.nest -------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_IR_NESTSYNTAX_H
#define TILE_LIB_DIALECT_MID_IR_NESTSYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace tile::mid {

/// A list such as `[?, 4]`.
void printTrips(mlir::OpAsmPrinter &printer, mlir::Operation *,
                mlir::DenseI64ArrayAttr trips);
mlir::ParseResult parseTrips(mlir::OpAsmParser &parser,
                             mlir::DenseI64ArrayAttr &trips);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_IR_NESTSYNTAX_H
