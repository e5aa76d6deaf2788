//===- MidToVector.h - From a nest to loops on vectors ----------*- C++ -*-===//

#ifndef TILE_CONVERSION_MIDTOVECTOR_MIDTOVECTOR_H
#define TILE_CONVERSION_MIDTOVECTOR_MIDTOVECTOR_H

#include "mlir/Pass/Pass.h"

namespace tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/MidToVector/Passes.h.inc"

} // namespace tile

#endif // TILE_CONVERSION_MIDTOVECTOR_MIDTOVECTOR_H
