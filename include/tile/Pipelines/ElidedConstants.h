//===- ElidedConstants.h - Weights that bypass a model's text ---*- C++ -*-===//

#ifndef TILE_PIPELINES_ELIDEDCONSTANTS_H
#define TILE_PIPELINES_ELIDEDCONSTANTS_H

#include "tile/HostData/HostTensor.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"

namespace tile {

/// Gives each `dense_resource` of `module` that has no bytes a copy of the
/// tensor under its key, if there is one. A frontend can then hand over its
/// weights without printing them.
llvm::Error fillElidedConstants(mlir::ModuleOp module,
                                const llvm::StringMap<HostTensor> &values);

} // namespace tile

#endif // TILE_PIPELINES_ELIDEDCONSTANTS_H
