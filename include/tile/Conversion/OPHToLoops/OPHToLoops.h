//===- OPHToLoops.h - From a law to its attempt loop ------------*- C++ -*-===//

#ifndef TILE_CONVERSION_OPHTOLOOPS_OPHTOLOOPS_H
#define TILE_CONVERSION_OPHTOLOOPS_OPHTOLOOPS_H

#include "tile/Conversion/OPHToLoops/LoopInterface.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/OPHToLoops/Passes.h.inc"

namespace oph {

/// Returns the interface of the loop that a specialized, fused and packed `law`
/// lowers to, or reports what it lacks.
mlir::FailureOr<LoopInterface> getLoopInterface(mlir::ModuleOp law,
                                                const Sizes &sizes);

} // namespace oph
} // namespace tile

#endif // TILE_CONVERSION_OPHTOLOOPS_OPHTOLOOPS_H
