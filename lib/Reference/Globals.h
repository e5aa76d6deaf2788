//===- Globals.h - A model's globals, as calls ------------------*- C++ -*-===//

#ifndef TILE_LIB_REFERENCE_GLOBALS_H
#define TILE_LIB_REFERENCE_GLOBALS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinOps.h"

namespace tile::reference {

/// Makes the value of this name and type from a blob, which is null if the
/// model's file lacks it.
using ResourceReader = llvm::function_ref<mlir::Value(
    mlir::OpBuilder &, mlir::Location, llvm::StringRef, mlir::Type,
    mlir::AsmResourceBlob *)>;

/// Replaces the globals of ml_program. One that is not mutable becomes a
/// constant. The others are loaded and stored by calls, which no pass moves,
/// and get their initial values when `entry` first runs.
void hideGlobals(mlir::ModuleOp module, mlir::func::FuncOp entry,
                 ResourceReader readResource);

/// Turns those calls into copies. `addBuffer` gives a memref of zeros for a
/// value of some type, which lasts for all runs.
void bufferizeGlobals(mlir::func::FuncOp entry,
                      llvm::function_ref<mlir::Value(mlir::Type)> addBuffer);

} // namespace tile::reference

#endif // TILE_LIB_REFERENCE_GLOBALS_H
