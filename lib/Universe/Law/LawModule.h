//===- LawModule.h - A law, parsed ------------------------------*- C++ -*-===//

#ifndef TILE_LIB_UNIVERSE_LAW_LAWMODULE_H
#define TILE_LIB_UNIVERSE_LAW_LAWMODULE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"

namespace tile::universe {

/// A law's IR in a context of its own, whose diagnostics become an llvm::Error.
class LawModule {
public:
  /// Parses and verifies text or bytecode, unless it is past a limit.
  LawModule(llvm::StringRef name, llvm::StringRef source);

  /// Returns the law, or null if it did not parse.
  mlir::ModuleOp get() { return module.get(); }

  /// Returns the diagnostics so far, with the lines that they point at.
  llvm::Error getError() const;

private:
  mlir::MLIRContext context;
  llvm::SourceMgr sources;
  std::string messages;
  llvm::raw_string_ostream stream{messages};
  mlir::SourceMgrDiagnosticHandler handler{sources, &context, stream};
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace tile::universe

#endif // TILE_LIB_UNIVERSE_LAW_LAWMODULE_H
