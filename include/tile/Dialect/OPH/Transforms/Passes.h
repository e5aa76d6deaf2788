//===- Passes.h - Passes of the oph dialect ---------------------*- C++ -*-===//

#ifndef TILE_DIALECT_OPH_TRANSFORMS_PASSES_H
#define TILE_DIALECT_OPH_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace tile::oph {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Dialect/OPH/Transforms/Passes.h.inc"

} // namespace tile::oph

#endif // TILE_DIALECT_OPH_TRANSFORMS_PASSES_H
