//===- Rotations.h - Halves of a tensor that swap places --------*- C++ -*-===//

#ifndef TILE_LIB_DIALECT_MID_IR_ROTATIONS_H
#define TILE_LIB_DIALECT_MID_IR_ROTATIONS_H

#include "mlir/IR/PatternMatch.h"

namespace tile::mid {

void populateRotationPatterns(mlir::RewritePatternSet &patterns);

} // namespace tile::mid

#endif // TILE_LIB_DIALECT_MID_IR_ROTATIONS_H
