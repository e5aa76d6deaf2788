//===- LinalgToMid.h - The pass that imports a model ------------*- C++ -*-===//

#ifndef TILE_CONVERSION_LINALGTOMID_LINALGTOMID_H
#define TILE_CONVERSION_LINALGTOMID_LINALGTOMID_H

#include "mlir/Pass/Pass.h"

namespace tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/LinalgToMid/LinalgToMid.h.inc"

} // namespace tile

#endif // TILE_CONVERSION_LINALGTOMID_LINALGTOMID_H
