//===- Cards.h - Builds a model for one or more cards -----------*- C++ -*-===//

#ifndef TILE_LIB_PIPELINES_CARDS_H
#define TILE_LIB_PIPELINES_CARDS_H

#include "tile/Pipelines/Compiler.h"

namespace tile {

/// Plans and encodes an imported module for one card. If that fails, it leaves
/// the module as it is.
using CardBuilder = llvm::function_ref<mlir::FailureOr<Compilation>(
    mlir::ModuleOp, const CompileOptions &)>;

/// Cuts an imported module, and builds each part. If the model does not fit,
/// the error says on how many cards it does.
mlir::FailureOr<Compilation> buildForCards(mlir::ModuleOp module,
                                           const CompileOptions &options,
                                           CardBuilder build);

} // namespace tile

#endif // TILE_LIB_PIPELINES_CARDS_H
