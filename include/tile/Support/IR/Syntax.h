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

} // namespace tile

#endif // TILE_SUPPORT_IR_SYNTAX_H
