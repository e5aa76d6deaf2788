//===- ExchangeToC600.h - From exchange to c600 -----------------*- C++ -*-===//

#ifndef TILE_CONVERSION_EXCHANGETOC600_EXCHANGETOC600_H
#define TILE_CONVERSION_EXCHANGETOC600_EXCHANGETOC600_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/ExchangeToC600/Passes.h.inc"

} // namespace tile

#endif // TILE_CONVERSION_EXCHANGETOC600_EXCHANGETOC600_H
