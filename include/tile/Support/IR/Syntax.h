//===- Syntax.h - Custom syntax that dialects share -------------*- C++ -*-===//

#ifndef TILE_SUPPORT_IR_SYNTAX_H
#define TILE_SUPPORT_IR_SYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace tile {

/// Parses braces, and any number of lines between them.
inline mlir::ParseResult
parseLines(mlir::AsmParser &parser,
           llvm::function_ref<mlir::ParseResult()> parseLine) {
  if (parser.parseLBrace())
    return mlir::failure();
  while (failed(parser.parseOptionalRBrace()))
    if (parseLine())
      return mlir::failure();
  return mlir::success();
}

/// For `custom<TypeOfEach>(ref($operands), type($values))`: one type stands for
/// as many as there are `operands`.
inline mlir::ParseResult
parseTypeOfEach(mlir::OpAsmParser &parser,
                llvm::ArrayRef<mlir::OpAsmParser::UnresolvedOperand> operands,
                llvm::SmallVectorImpl<mlir::Type> &types) {
  mlir::Type type;
  if (parser.parseType(type))
    return mlir::failure();
  types.assign(operands.size(), type);
  return mlir::success();
}

inline void printTypeOfEach(mlir::OpAsmPrinter &printer, mlir::Operation *,
                            mlir::OperandRange, mlir::TypeRange types) {
  if (!types.empty())
    printer << types.front();
}

} // namespace tile

#endif // TILE_SUPPORT_IR_SYNTAX_H
