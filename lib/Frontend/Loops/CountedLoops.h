//===- CountedLoops.h - Loops whose trips are known -------------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_LOOPS_COUNTEDLOOPS_H
#define TILE_LIB_FRONTEND_LOOPS_COUNTEDLOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tile::frontend {

/// A loop of up to this many trips can be written out, whatever its body.
constexpr int64_t kFewTrips = 64;

/// Adds patterns that give each loop of known trips one form: an scf.for whose
/// index counts from 0 in steps of 1, and which carries no other counter.
void populateCountLoopsPatterns(mlir::RewritePatternSet &patterns);

/// The trips of `op`, if it is a loop of that form.
std::optional<int64_t> getTrips(mlir::Operation *op);

/// Clones the ops of `block` for the given arguments, and gives the operands of
/// its terminator.
llvm::SmallVector<mlir::Value> cloneBody(mlir::OpBuilder &builder,
                                         mlir::Block &block,
                                         mlir::ValueRange arguments);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_LOOPS_COUNTEDLOOPS_H
