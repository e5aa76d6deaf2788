//===- Parser.h - MLIR text and bytecode, as users save them ----*- C++ -*-===//
//
// MLIR parses, prints and walks by recursion, so input that nests too deeply is
// refused here, before it can overflow the stack.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_SUPPORT_IR_PARSER_H
#define TILE_SUPPORT_IR_PARSER_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace tile {

/// Reads a file, or standard input if `path` is "-", and makes it fit for
/// MLIR's parser: drops a byte order mark, aligns bytecode, and checks how
/// deeply text nests.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readSource(llvm::StringRef path);

/// What to tell the user if `file` cannot be parsed, when it is bytecode from a
/// newer MLIR. Otherwise it is empty.
std::string explainNewerBytecode(llvm::MemoryBufferRef file);

/// Makes `file` as fit, moves it to `sources`, and parses and verifies it.
/// Failures are reported as diagnostics.
mlir::OwningOpRef<mlir::ModuleOp>
parseModule(std::unique_ptr<llvm::MemoryBuffer> file,
            const std::shared_ptr<llvm::SourceMgr> &sources,
            mlir::MLIRContext &context);

/// Prints diagnostics as MLIR's own handler does, but gives no line for one
/// that is about a whole file, and quotes no line that is very long.
class DiagnosticPrinter : public mlir::SourceMgrDiagnosticHandler {
public:
  DiagnosticPrinter(llvm::SourceMgr &sources, mlir::MLIRContext &context,
                    llvm::raw_ostream &stream);
};

} // namespace tile

#endif // TILE_SUPPORT_IR_PARSER_H
