//===- Passes.h - Passes on what frontends write ----------------*- C++ -*-===//
//
// Frontends have many ways to say one thing. These passes leave few, all in
// upstream's dialects. What they cannot rewrite stays, for the caller to
// report.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_FRONTEND_PASSES_H
#define TILE_FRONTEND_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::frontend {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Frontend/Passes.h.inc"

/// Marks a read or a write that was moved out of a branch. Where that branch is
/// not taken, its indices may be out of range.
constexpr llvm::StringLiteral kSpeculatedAttrName = "tile.speculated";

/// Replaces the calls in `entry` by their callees' bodies, and changes no other
/// function. A call stays if its callee is not one block.
mlir::LogicalResult inlineCalls(mlir::func::FuncOp entry);

/// Adds the passes on a function that only translate ops which upstream cannot
/// run. The reference shares them with the compiler.
void buildTranslationPipeline(mlir::OpPassManager &passes);

/// Adds all passes that prepare a function without calls for the compiler.
void buildFrontendPipeline(mlir::OpPassManager &passes,
                           const UnrollLoopsPassOptions &loops = {});

} // namespace tile::frontend

#endif // TILE_FRONTEND_PASSES_H
