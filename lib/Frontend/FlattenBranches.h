//===- FlattenBranches.h - Computes both branches, and selects --*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_FLATTENBRANCHES_H
#define TILE_LIB_FRONTEND_FLATTENBRANCHES_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tile::frontend {

/// Replaces `branch` by the ops of both its regions, which are made harmless
/// where they would have been skipped, and by a selection of each result.
void flattenBranch(mlir::RewriterBase &rewriter, mlir::scf::IfOp branch);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_FLATTENBRANCHES_H
