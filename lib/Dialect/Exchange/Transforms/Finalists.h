//===- Finalists.h - What the exchange passes share -------------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_FINALISTS_H
#define TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_FINALISTS_H

#include "tile/Dialect/Exchange/IR/FunctionProgram.h"
#include "tile/Placement/Placement.h"

namespace tile::exchange {

/// All functions of `module`, in order. Fails, with a diagnostic, if there is
/// none or one has not reached `stage`.
mlir::FailureOr<std::vector<FunctionProgram>>
getFinalists(mlir::ModuleOp module, FunctionProgram::Stage stage);

/// Writes the program's addresses and its support end to its function.
void storePlacement(const FunctionProgram &program);
void dropSchedules(const FunctionProgram &program);

/// The report on a program that does not fit, not yet emitted.
mlir::Diagnostic describeOverflow(const FunctionProgram &program,
                                  const Overflow &overflow);

/// Adds the function to its module's `exchange.finalists`, and erases it.
void dropUnfitFinalist(const FunctionProgram &program);

/// The attribute that marks a function as a finalist, if it has one.
mlir::Attribute getPlan(mlir::func::FuncOp function);
bool hasMapping(mlir::func::FuncOp function);

} // namespace tile::exchange

#endif // TILE_LIB_DIALECT_EXCHANGE_TRANSFORMS_FINALISTS_H
