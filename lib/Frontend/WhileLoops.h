//===- WhileLoops.h - Loops whose trips depend on data ----------*- C++ -*-===//

#ifndef TILE_LIB_FRONTEND_WHILELOOPS_H
#define TILE_LIB_FRONTEND_WHILELOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tile::frontend {

/// Replaces `loop` and the `while` loops in its body by one loop, which carries
/// its condition first and only passes its values on before the body.
mlir::scf::WhileOp shapeWhile(mlir::RewriterBase &rewriter,
                              mlir::scf::WhileOp loop);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_WHILELOOPS_H
