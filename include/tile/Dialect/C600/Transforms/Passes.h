//===- Passes.h - Passes of the c600 dialect --------------------*- C++ -*-===//

#ifndef TILE_DIALECT_C600_TRANSFORMS_PASSES_H
#define TILE_DIALECT_C600_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tile::c600 {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/C600/Transforms/Passes.h.inc"

} // namespace tile::c600

#endif // TILE_DIALECT_C600_TRANSFORMS_PASSES_H
